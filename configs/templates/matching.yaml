# yaml-language-server: $schema=protocol.schema.json
#
# Are these two photos of the same person? An algorithm gives its opinion first, and people look for
# as long as they like. By keyboard, alone or in a group; about half an hour. After Carragher and
# Hancock (2023), Journal of Experimental Psychology: General, doi:10.1037/xge0001310, in which
# people gained from a simulated algorithm that was over 90% right, but stayed below it.
#
# Where this departs: the faces are drawn; the algorithm errs on pairs chosen by lot, where the
# paper's followed a real network; aided and unaided blocks take turns; and EEG is recorded.
# Only the paper's abstract was checked. Its numbers of pairs, order of blocks, response scale and
# way of showing the advice were not.
#
# After an edit, run `cyborg check` on this file.

version: 3
name: matching  # sessions of one name count as one study for the order of blocks
seed: 2023

stimuli:
  folder: stimuli  # 4 blocks of 40 pairs, half of one person, and 8 for practice

blocks:
  practice_blocks: 1
  practice_trials: 8

answers: [same, different]  # the first stands where the manifest's present is 1

trial:
  scene_width_deg: 10
  scene_height_deg: 10
  steps:
    - fixation: {ms: 500}
    - advice: {from: machine, ms: 1500}  # add `with: rating` to show how sure it is
    - scene: {image: [target, image], until: answer}  # each row names its own target
    - answer
    - rating

conditions:
  - name: aided
  - name: unaided
    machines: none
    steps:
      - fixation: {ms: 2000}
      - scene: {image: [target, image], until: answer}
      - answer
      - rating

machines:  # `cyborg init --advice-accuracy` sets how often it is right
  - {name: algorithm, engine: table, votes: advice.csv}

fusion:
  target_share: 0.5
  response_deadline_ms: 30000  # in a group; a person alone has no limit

simulation:
  response_ms: 4000  # also what `cyborg check` reckons with

analysis:  # fix it before the first session; `cyborg power` says how many groups it needs
  primary: {outcome: accuracy, of: people, contrast: [aided, unaided]}
  exclude: {fastest_ms: 200, most_missing_share: 0.2}

texts:
  instructions:
    - |-
      You will see two photos side by side. Are they of the same person?
      Hair and glasses tell you nothing: look at the shape of the face.

      Press {present_button} for the same person, {absent_button} for different people.
      Take the time you need; in a group you have 30 seconds.

      Press {continue_button} to read on.
    - |-
      Then say how sure you are, with {up_button} and {down_button}, and confirm with {continue_button}.
      You have 4 seconds for that.

      In some blocks an algorithm, a computer program, gives its opinion first. It can be wrong.

      Press {continue_button} to begin.
  response: "{present_button}: same person      {absent_button}: different people"
