# yaml-language-server: $schema=rig.schema.json
#
# One seat with a g.tec g.Nautilus. Its stream was only imitated: no such amplifier was tried.
# Give the channels their 10-05 labels in its app. Offsets of over 100 mV are usual. `cyborg
# streams` prints your stream's name and rate, and checks its unit.

version: 3

hosts: []  # the amplifier's PC, if it is not this one

seats:
  - name: seat1
    monitor: {width_cm: 53.1, distance_cm: 80}  # measure both
    eeg:
      stream: NA-2021.05.07  # the device's serial number
      rate_hz: 500
      cap: labelled
      earlobes: []
      reference: A2  # the clip on the right ear
      range_mv: 750  # the sensitivity that is set in its app
      trigger: Trigger
