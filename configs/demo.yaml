# yaml-language-server: $schema=protocol.schema.json
#
# What `cyborg demo` runs: the published task, hurried, on drawn scenes, with the default engines.

version: 3
name: demo
seed: 1

stimuli:
  draw:
    blocks: 2
    scenes_per_block: 22
    width_px: 480
    height_px: 360
    faces: 3

blocks:
  practice_blocks: 0
  score_ms: 1000
  break_every_blocks: 0
  end_ms: 1500

trial:
  fixation_ms: 300

rating:
  window_ms: 700

simulation:
  response_ms: 480
  slower_when_wrong_ms: 40
  reading_ms: 100
  error_potential_uv: 45   # three times the default, so that the decoder learns within 44 trials
