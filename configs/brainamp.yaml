# yaml-language-server: $schema=rig.schema.json
#
# One seat with a Brain Products BrainAmp. Its stream was only imitated: no such amplifier was tried.
# Type the cap's 10-05 labels into its LSL app. It may send microvolts or raw counts, whose
# scaling factor is obeyed. `cyborg streams` prints your stream's name and rate, and checks its
# unit.

version: 3

hosts: []  # the amplifier's PC, if it is not this one

seats:
  - name: seat1
    monitor: {width_cm: 53.1, distance_cm: 80}  # measure both
    eeg:
      stream: BrainAmpSeries
      rate_hz: 500
      cap: labelled
      earlobes: []
      reference: FCz  # where the cap has its REF electrode
      range_mv: 3.27  # at a resolution of 0.1 microvolts; 16.38 at 0.5
      trigger: triggerStream
