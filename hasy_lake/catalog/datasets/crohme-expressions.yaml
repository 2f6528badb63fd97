title: CROHME's expressions, drawn as images
summary: >-
  Each of CROHME's handwritten mathematical expressions as one image, with its LaTeX. `train` is the competition's
  training set, `validation` is its test set of 2013, and `test` is that of 2014.
height: 128
ink: dark
only_with: crohme-expressions
complete: [crohme-expressions]
departures:
  - The release has pen strokes in many units. Each expression is drawn as high as its image, with a pen whose width
    follows from that height.
  - Writers are renumbered, and their age, gender and hand are left out.
