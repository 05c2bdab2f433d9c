# yaml-language-server: $schema=protocol.schema.json
#
# Two people see two intervals of six gratings, and each says which held one of higher contrast.
# If they disagree they talk, and one answers for both. About 40 minutes, plus their talk. After
# Bahrami et al. (2010), Science 329, 1081, in which two heads beat one if they saw about equally.
#
# Checked against the paper: two intervals of 85 ms, six upright Gabor patches on a ring, one
# oddball. Not checked: the patches' sizes and contrasts, the other durations, the numbers of
# trials, and who gives the joint answer.
# Where this departs: the two take turns at the joint answer; contrast has 8 bits, so the faintest
# oddball differs by 2 grey levels; and EEG is recorded, which talking disturbs only after the epoch.
#
# The pictures are linear in luminance: measure each monitor's gamma, and put it in rig.yaml.
# After an edit, run `cyborg check` on this file.

version: 3
name: dyads  # sessions of one name count as one study for the order of blocks
seed: 2010

stimuli:
  # 6 blocks of 48 trials: 2 intervals x 6 places x 4 contrasts. All patches have 10% contrast, and
  # the manifest's column contrast says how much more the oddball has: 1.5, 3.5, 7 or 15%.
  folder: stimuli

blocks:
  order: listed  # the blocks differ only in the gratings' phase
  practice_blocks: 1
  practice_trials: 16

answers: [first, second]  # the first stands where the manifest's present is 1

look:
  background_percent: 50.2  # the pictures' own grey, 128 of 255
  cross_percent: 0
  text_percent: 0

trial:
  scene_width_deg: 19.2  # which puts the patches 8 degrees out, at 1.5 cycles a degree
  scene_height_deg: 19.2
  steps:
    - fixation: {ms: [500, 1000]}
    - scene: {ms: 85}
    - blank: {ms: 1000}
    - scene: {image: second, ms: 85}  # the manifest's column second
    - answer
    - advice: {from: teammates, ms: 1500}
    - answer: {only_if: disagree, by: one}
    - feedback

feedback:
  show: [truth, teammates, group]
  duration_ms: 2000

machines: none

fusion:
  target_share: 0.5
  response_deadline_ms: 60000  # for each answer: time to talk

analysis:  # fix it before the first session; `cyborg power` says how many groups it needs
  primary: {outcome: slope, of: joint, against: best_member}  # the paper's collective benefit
  level: contrast
  exclude: {most_missing_share: 0.2}

texts:
  instructions:
    - |-
      Keep your eyes on the middle of the screen. A ring of six striped patches flashes twice.
      In one flash, one patch is a little stronger than all the others.

      When the question appears, answer on your own, in silence:
      {present_button} button for the first flash, {absent_button} button for the second.

      Click to read on.
    - |-
      You will then see your partner's answer.
      If you disagree, talk it over for up to a minute. One of you, in turn, answers for both.

      At the end of each round you are told the right answer.

      Click to begin.
  response: "Which flash had the stronger patch?\n{present_button} button: first      {absent_button} button: second"
  joint_response: "Talk it over, then answer for both.\n{present_button} button: first      {absent_button} button: second"
