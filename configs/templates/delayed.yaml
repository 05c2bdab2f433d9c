# yaml-language-server: $schema=protocol.schema.json
#
# A face flashes in noise; after a delay, people say whether it wore glasses. Confidence is decoded
# from the EEG that follows the picture, before any hand moves. Alone or in a group; about 45
# minutes. After Sadras, Sani, Ahmadipour and Shanechi (2023), Journal of Neural Engineering 20,
# 056012, in which such a gap showed that confidence is locked to the stimulus, not to the response.
#
# Where this departs: the pictures are drawn faces, not realistic scenes; and the decoder learns
# the ratings live, from the trials so far. It has not been tried on real EEG with ratings.
# Only the paper's abstract was checked. Its durations and numbers of trials were not.
#
# After an edit, run `cyborg check` on this file.

version: 3
name: delayed  # sessions of one name count as one study for the order of blocks
seed: 2023

stimuli:
  folder: stimuli  # 8 blocks of 40 faces, half with glasses, in 4 levels of noise; 16 for practice

blocks:
  practice_blocks: 1
  practice_trials: 16
  practice_pass_share: 0.6  # or one more block, at most twice

answers: [glasses, no glasses]  # the first stands where the manifest's present is 1

look:
  background_percent: 50
  cross_percent: 0
  text_percent: 0

trial:
  scene_width_deg: 8
  scene_height_deg: 8
  steps:
    - fixation: {ms: [800, 1200]}
    - scene: {ms: 250}
    - blank: {ms: 1750}  # an answer in this time does not count
    - answer
    - rating

decoder:
  learns: rating  # high against low, within each person and answer
  lock: scene
  after_scene_ms: 800

machines: none

simulation:
  rating_potential_uv: 8  # so that a simulated session has something to decode

fusion:
  target_share: 0.5
  response_deadline_ms: 5000  # from the picture's onset, so 3 s from the question

analysis:  # fix it before the first session; `cyborg power` says how many groups it needs
  primary: {outcome: eeg_rating_auc, of: people, against: chance}
  exclude: {most_missing_share: 0.2}

texts:
  instructions: |-
    A face will flash behind grain. Does the person wear glasses?

    Keep still, and wait for the question. Then answer:
    {present_button} button for glasses, {absent_button} button for none. You have 3 seconds.

    Then turn the mouse wheel to say how sure you are, and click to confirm. You have 4 seconds.

    Click to begin.
  response: "Did the person wear glasses?\n{present_button} button: yes      {absent_button} button: no"
