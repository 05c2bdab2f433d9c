# yaml-language-server: $schema=protocol.schema.json
#
# A study of your own pictures. Keep `cyborg preview protocol.yaml` open while you edit this file:
# each save shows every screen, or the line that is wrong. Indent with spaces, as below.

version: 3
name: study  # sessions of one name count as one study for the order of blocks

stimuli:
  folder: stimuli  # its manifest.csv lists each picture's block and answer

answers:  # the first is on the left mouse button

blocks:
  practice_blocks: 1
  practice_trials: 10

trial:
  fixation_ms: 1000
  scene_ms: 300  # how long a picture shows
  scene_width_deg: 14.4  # it is fitted into this box
  scene_height_deg: 11.0

rating:
  window_ms: 4000  # the time to say how sure one is; 0 asks for no rating

feedback:
  show: none  # or any of truth, group, machine and teammates

# To compare two conditions, take the "# " off the next five lines. The blocks then take turns.
# conditions:
#   - {name: short, scene_ms: 100}
#   - {name: long, scene_ms: 1000}
# analysis:
#   primary: {outcome: accuracy, contrast: [long, short]}

pay:
  currency: GBP
  base_amount: 16
  bonus_amount: 4  # in proportion to accuracy

machines: none

fusion:
  target_share: 0.25  # how often the first answer is the correct one
