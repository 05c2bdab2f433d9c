# yaml-language-server: $schema=rig.schema.json
#
# One seat with a Neuroelectrics Enobio. Its stream was only imitated: no such amplifier was tried.
# Give each channel its site in NIC's protocol, and turn on its LSL outlet. `cyborg streams`
# prints your stream's name and rate, and checks its unit.

version: 3

hosts: []  # the amplifier's PC, if it is not this one

seats:
  - name: seat1
    monitor: {width_cm: 53.1, distance_cm: 80}  # measure both
    eeg:
      stream: LSLOutletStreamName-EEG  # the outlet's name in NIC, and -EEG
      rate_hz: 500
      cap: labelled
      earlobes: []
      reference: A2  # where CMS is: here the clip on the right ear
      unit: nanovolts
