# yaml-language-server: $schema=protocol.schema.json
#
# The experiment of Valeriani and Poli (2019), live, with no feedback on single trials.
# Most settings stand here with their defaults; the reference lists them all, the texts included.
# After an edit, run `cyborg check` on this file.

version: 3
name: paper  # sessions of one name count as one study for the order of blocks
seed: 2019  # shuffles each block, the same for everyone

stimuli:
  # A set made by `cyborg stimuli import` or `draw`, relative to this file. Or pass --stimuli.
  folder:

blocks:
  order: balanced  # each new session takes the next row of a balanced Latin square
  practice_blocks: 2
  practice_trials: 10
  practice_as_published: true  # on scenes that come again later
  score_ms: 4000  # the block's score, at its end
  break_every_blocks: 1  # a break lasts until everyone has clicked

trial:
  fixation_ms: 1000
  scene_ms: 300  # counted in frames: 18 at 60 Hz
  scene_width_deg: 14.4
  scene_height_deg: 11.0
  present_button: left
  absent_button: right

rating:
  as_published: true  # a bare scale for the whole window; untouched, it counts as 0%
  window_ms: 4000  # 0 asks for no rating
  step_percent: 10
  start_percent: 0

texts:
  as_published: true  # one page of instructions, which says nothing of a group

pay:
  currency: GBP
  base_amount: 16
  bonus_amount: 4  # in proportion to accuracy

decoder:
  engine: paper  # CSP and logistic regression, one for each person
  highpass_hz: 0.15
  lowpass_hz: 40
  before_response_ms: 1000
  after_response_ms: 500
  baseline_ms: 200  # before the scene
  epoch_rate_hz: 32

machines:  # or `machines: none`
  - engine: paper
    first_threshold: 0.526  # until closed trials give a better one
    criterion: accuracy

fusion:
  rules: [majority, bci, majority_resnet, bci_resnet, paired, reported]
  announce: auto  # the best available of those: bci_resnet, with EEG and a machine
  response_deadline_ms: 5000  # from the scene's onset; a person alone has no limit
  machine_deadline_ms: 2000
  confidence_deadline_ms: 1000
  rating_deadline_ms: 500
