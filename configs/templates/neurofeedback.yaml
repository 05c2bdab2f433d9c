# yaml-language-server: $schema=protocol.schema.json
#
# Do people learn to judge themselves better when they see what their own EEG says? After each rating,
# half of them see their decoded confidence, and half a sham. The operator is not told who gets which.
# For one person at a time, with EEG; about 50 minutes. The design is our own. Its outcome, meta-d'
# over d', is that of Carpenter et al. (2019), Journal of Experimental Psychology: General 148, 51.
#
# PARTICIPANTS ARE DECEIVED: the sham looks real. Your ethics approval must cover that.
#
# Only that paper's abstract was checked. It had ten visits, and its feedback was not from EEG.
# For several visits, use `cyborg run --visit`, and debrief only after the last.
#
# The pictures are linear in luminance: measure the monitor's gamma, and put it in rig.yaml.
# After an edit, run `cyborg check` on this file.

version: 3
name: neurofeedback  # sessions of one name count as one study for the order of blocks
seed: 2019  # it also draws the conditions: change it, and keep this file from the operator

stimuli:
  folder: stimuli  # 6 blocks of 60 trials, each at 12 contrasts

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
  scale: [guess, unsure, sure, certain]

trial:
  scene_width_deg: 19.2  # which puts the patches 8 degrees out, at 1.5 cycles a degree
  scene_height_deg: 19.2
  steps:
    - fixation: {ms: [500, 1000]}
    - scene: {ms: 85, level: staircase}
    - blank: {ms: 1000}
    - scene: {image: second, ms: 85}  # the manifest's column second
    - answer
    - rating
    - feedback

feedback:
  show: [decoded]
  duration_ms: 1500

blind: true
conditions_assigned: between
conditions:
  - {name: real}
  - {name: sham, decoded: sham}

machines: none

fusion:
  target_share: 0.5

simulation:
  insight_effects: {real: 4}  # the effect that `simulate` and `power` assume; 0 is none

analysis:  # fix it before the first session; `cyborg power` says how many people it needs
  primary: {outcome: m_ratio, of: people, contrast: [real, sham]}

texts:
  instructions:
    - |-
      Keep your eyes on the middle of the screen. A ring of six striped patches flashes twice.
      In one flash, one patch is a little stronger than all the others.

      When the question appears, answer:
      {present_button} button for the first flash, {absent_button} button for the second.
      Then turn the mouse wheel to say how sure you are, and click.

      Click to read on.
    - |-
      After each round, a bar shows the computer's estimate, from your brain signals, that you were right.
      The longer the bar, the likelier. It needs some rounds to learn.

      Please keep still. Try not to blink from the flashes until just after your answer.

      Click to begin.
  response: "Which flash had the stronger patch?\n{present_button} button: first      {absent_button} button: second"
  debrief: >-
    For half of our participants, the bar came from the round that they had just done. For the
    others it came from an earlier round, and so said nothing. We could not tell you that
    beforehand, and the person who ran your session does not know which you had.
    You may still ask us to delete your data.


    Click to finish.
