# yaml-language-server: $schema=protocol.schema.json
#
# Answer, rate, see the others' answers and confidence, answer again. For two people or more;
# about an hour. After Valeriani, Cinel and Poli (2017), Scientific Reports 7, 7772, in which
# pairs who exchanged opinions through the computer did worse than people who worked alone.
#
# Where this departs: people look for a face in drawn crowds, not for an animal in photos; and every
# group works both informed and alone, where the paper compares separate experiments.
# Only the paper's abstract and introduction were checked. Its durations, mask and numbers of trials
# were not: compare them with its methods before you call a study a replication.
#
# After an edit, run `cyborg check` on this file.

version: 3
name: advice  # sessions of one name count as one study for the order of blocks
seed: 2017

stimuli:
  folder: stimuli  # 8 blocks of 40 scenes, a quarter with the target, and 20 for practice

blocks:
  practice_blocks: 2
  practice_trials: 10

trial:
  steps:
    - fixation: {ms: 1000}
    - scene: {ms: 250}
    - scene: {image: mask, ms: 250}  # the manifest's column mask
    - answer
    - rating
    - advice: {from: teammates, with: rating, ms: 2000}  # `with: decoded` shows the EEG's instead
    - answer

conditions_assigned: within  # between gives each group only one
conditions:
  - name: informed
    texts:
      preview: "Block {block} of {blocks}: you will see the others' answers.\nRemember this face, then click."
  - name: alone  # the same wait and the same second answer, without opinions
    texts:
      preview: "Block {block} of {blocks}: you will see only your own answers.\nRemember this face, then click."
    steps:
      - fixation: {ms: 1000}
      - scene: {ms: 250}
      - scene: {image: mask, ms: 250}
      - answer
      - rating
      - advice: {from: none, ms: 2000}
      - answer

machines: none  # `cyborg init --template advice --advice-accuracy 0.8` seats one that advises too

analysis:  # fix it before the first session; `cyborg power` says how many groups it needs
  primary: {outcome: accuracy, of: people, contrast: [informed, alone]}
  exclude: {fastest_ms: 200, most_missing_share: 0.2}

# The instructions are worded to fit these settings. To write your own, see texts.instructions.
