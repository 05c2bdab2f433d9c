# yaml-language-server: $schema=protocol.schema.json
#
# Does a person's confidence follow their partner's? One click says which of two intervals held the
# stronger grating, and how sure one is. The partner is a program, which is sure in some blocks and
# unsure in others. For one person; about 25 minutes. After Bang et al. (2017), Nature Human
# Behaviour 1, 0117, and Esmaily et al. (2023), eLife 12, e83722.
#
# PARTICIPANTS ARE DECEIVED: they take the partner for a person. Your ethics approval must cover that.
#
# Checked against the papers: one click with six levels a side, and made-up partners of high and low
# confidence. Not checked: stimuli, durations, numbers of trials, and the partners' figures.
# Where this departs: the marker moves by the wheel, and no joint decision is shown.
#
# The pictures are linear in luminance: measure the monitor's gamma, and put it in rig.yaml.
# After an edit, run `cyborg check` on this file.

version: 3
name: partner  # sessions of one name count as one study for the order of blocks
seed: 2017

stimuli:
  folder: stimuli  # 4 blocks of 48 trials, each at 12 contrasts

blocks:
  order: listed  # the blocks differ only in the gratings' phase
  practice_blocks: 1
  practice_trials: 12
  score_ms: 0

answers: [first, second]  # the first stands where the manifest's present is 1

look:
  background_percent: 50.2  # the pictures' own grey, 128 of 255
  cross_percent: 0
  text_percent: 0

staircase:
  accuracy: 0.71

rating:
  scale: [guess, "2", "3", "4", "5", certain]

trial:
  scene_width_deg: 19.2  # which puts the patches 8 degrees out, at 1.5 cycles a degree
  scene_height_deg: 19.2
  steps:
    - fixation: {ms: [500, 1000]}
    - scene: {ms: 85, level: staircase}
    - blank: {ms: 1000}
    - scene: {image: second, ms: 85}  # the manifest's column second
    - answer: {with_rating: true}
    - feedback

feedback:
  show: [machine, ratings, truth]
  duration_ms: 2000

machines:
  - {name: partner, engine: scripted, accuracy: 0.71, mean_confidence: 0.6, shown_as: teammate}

conditions:
  - {name: sure, machines: [{name: partner, mean_confidence: 0.8}]}
  - {name: unsure, machines: [{name: partner, mean_confidence: 0.35}]}

decoder:  # an epoch around the answer would hold the wheel's movement, which tells the rating
  lock: scene
  after_scene_ms: 1150

fusion:
  target_share: 0.5

simulation:
  response_ms: 1800
  follows_confidence_share: 0.1  # the effect that `simulate` and `power` assume; 0 is none

analysis:  # fix it before the first session; `cyborg power` says how many people it needs
  primary: {outcome: rating, of: people, contrast: [sure, unsure]}

texts:
  instructions:
    - |-
      Keep your eyes on the middle of the screen. A ring of six striped patches flashes twice.
      In one flash, one patch is a little stronger than all the others.

      Turn the mouse wheel towards "first" or "second": the surer you are, the further out.
      Then click.

      Click to read on.
    - |-
      In each block you have another teammate, who sees the same flashes.

      After each round you see both answers, as arrows, and the correct one.
      A bar beside an arrow shows how sure that person was.

      Click to begin.
  response: Which flash had the stronger patch, and how sure are you?
  debrief: >-
    Your teammates were not people. A program gave their answers, and was sure of itself in some
    blocks and unsure in others. We study whether that changes how sure you say you are, which we
    could not tell you beforehand. You may still ask us to delete your data.


    Click to finish.
