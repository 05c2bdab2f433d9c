# yaml-language-server: $schema=rig.schema.json
#
# One seat with a Brain Products actiCHamp. Its stream was only imitated: no such amplifier was tried.
# Type the cap's 10-05 labels into its LSL app. Its stamps come a chunk early, so measure lag_ms
# with `cyborg timing`. `cyborg streams` prints your stream's name and rate, and checks its unit.

version: 3

hosts: []  # the amplifier's PC, if it is not this one

seats:
  - name: seat1
    monitor: {width_cm: 53.1, distance_cm: 80}  # measure both
    eeg:
      stream: actiCHamp-24020270  # ends in the serial number
      rate_hz: 500
      cap: labelled
      earlobes: [TP9, TP10]  # it records against its ground, so these two become the reference
      range_mv: 409
      trigger: Markers
