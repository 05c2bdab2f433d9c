# yaml-language-server: $schema=protocol.schema.json
#
# Are these two photos of the same person? People first decide alone, then with an algorithm's opinion,
# and then say how far they trusted it. By keyboard, alone or in a group; about half an hour. After
# Carragher and Hancock (2023), Journal of Experimental Psychology: General, doi:10.1037/xge0001310,
# in which people gained from a simulated algorithm but stayed below it. The phases follow Carragher
# et al. (2024), whose aid was 95% right.
#
# Where this departs: the faces are drawn; the algorithm errs on pairs chosen by lot; the questions on
# trust are our own, and not validated; and EEG is recorded. Only the papers' abstracts were checked.
# The order is fixed, as theirs was, so practice adds to what the aid seems to gain.
#
# After an edit, run `cyborg check` on this file.

version: 3
name: matching  # sessions of one name count as one study for the order of blocks
seed: 2023

stimuli:
  folder: stimuli  # 4 blocks of 40 pairs, half of one person, and 8 for practice

session:
  - instructions
  - practice: {condition: unaided}
  - blocks: {names: [1, 2], condition: unaided}
  - instructions: |-
      From now on an algorithm, a computer program, gives its opinion first. It can be wrong.
      The decision is still yours.

      Press {continue_button} to go on.
  - blocks: {names: [3, 4], condition: aided}
  - form: trust

forms:
  trust:
    - id: rely
      text: When a pair was hard, I could rely on the algorithm.
      scale: &agree [Strongly disagree, Disagree, Neither, Agree, Strongly agree]
    - {id: doubt, text: I often doubted what the algorithm said., scale: *agree, reverse: true}
    - {id: again, text: I would want its help if this were my job., scale: *agree}
    - {id: guess, text: "Out of 100 pairs, how many do you think it got right?", number: [0, 100]}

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

machines:  # it is right this often in every block, however many trials you give one
  - {name: algorithm, engine: scripted, accuracy: 0.95}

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

      Press {continue_button} to begin.
  debrief: >-
    The algorithm did not look at the photos. We had set its answers beforehand, so that it was
    right equally often for everyone. Please ask us about anything that you would like to know.


    Press {continue_button} to finish.
  end: |-
    That was all. Thank you!
    You were right on {score}% and have earned {pay}.
  response: "{present_button}: same person      {absent_button}: different people"
