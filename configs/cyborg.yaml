# yaml-language-server: $schema=protocol.schema.json
#
# The published task with cyborg's best engines, and the group's decision shown after each rating.
# paper.yaml has the method as published. The reference lists every setting, the texts included.
# After an edit, run `cyborg check` on this file.

version: 3
name: cyborg  # sessions of one name count as one study for the order of blocks
seed: 2019  # shuffles each block, the same for everyone

stimuli:
  # A set made by `cyborg stimuli`, relative to this file. Or pass --stimuli.
  folder:

blocks:
  order: balanced  # each new session takes the next row of a balanced Latin square
  practice_blocks: 2
  practice_trials: 10

trial:
  fixation_ms: 1000
  scene_ms: 300  # counted in frames: 18 at 60 Hz
  scene_width_deg: 14.4
  scene_height_deg: 11.0
  present_button: left
  absent_button: right

rating:
  window_ms: 4000  # 0 asks for no rating

feedback:
  show: [group]  # any of truth, group, machine and teammates; or none
  duration_ms: 1000

# Feedback changes how people behave. To study that, let the blocks carry conditions, which take
# turns in an order that is balanced over sessions and reach every table:
#
# conditions:
#   - {name: alone, feedback: none}
#   - {name: informed, feedback: [group, truth], scene_ms: 200}

pay:
  currency: GBP
  base_amount: 16
  bonus_amount: 4  # in proportion to accuracy

decoder:
  engine: default

machines:  # or `machines: none`
  - engine: default

learning:
  when: trial  # or block, or never
  prior:  # a model from `cyborg train`, to start from earlier sessions

fusion:
  announce: bayes
  target_share: 0.25  # what bayes expects at first
  miss_cost: 1  # 3 makes a miss as bad as three false alarms
