# yaml-language-server: $schema=rig.schema.json
#
# One seat with a Brain Products LiveAmp. Its stream was only imitated: no such amplifier was tried.
# Type the cap's 10-05 labels into its LSL app. `cyborg streams` prints your stream's name and
# rate, and checks its unit.

version: 3

hosts: []  # the amplifier's PC, if it is not this one

seats:
  - name: seat1
    monitor: {width_cm: 53.1, distance_cm: 80}  # measure both
    eeg:
      stream: LiveAmpSN-054207-0168  # ends in the serial number
      rate_hz: 500
      cap: labelled
      earlobes: []
      reference: FCz  # where the cap has its REF electrode
      range_mv: 341
      trigger: DeviceTrigger
