# yaml-language-server: $schema=rig.schema.json
#
# One seat with an OpenBCI Cyton. Its stream was only imitated: no such amplifier was tried.
# In the GUI's networking widget, send the raw time series over LSL. It sends no labels; the sites
# below are the usual ones of an Ultracortex. Two boards need two stream names, since the
# source_id is always the same. `cyborg streams` prints your stream's name and rate, and checks
# its unit.

version: 3

hosts: []  # the amplifier's PC, if it is not this one

seats:
  - name: seat1
    monitor: {width_cm: 53.1, distance_cm: 80}  # measure both
    eeg:
      stream: obci_eeg1
      rate_hz: 250
      cap: custom
      channels: {
        Fp1: Ch1, Fp2: Ch2, C3: Ch3, C4: Ch4, P7: Ch5, P8: Ch6, O1: Ch7, O2: Ch8,
      }
      earlobes: []
      reference: A1  # the ear clip
      range_mv: 187  # at a gain of 24
