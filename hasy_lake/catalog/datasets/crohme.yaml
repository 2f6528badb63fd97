title: CROHME's symbols, drawn as images
summary: >-
  Every symbol of CROHME's handwritten mathematical expressions, on its own and drawn by the method that made HASY's
  images. `train` is the competition's training set, `validation` is its test set of 2013, and `test` is that of 2014.
size: 32
ink: dark
labels: symbols
only_with: crohme
complete: [crohme]
departures:
  - The release has pen strokes in many units. A symbol fills its image, unless it is under 35% of the usual one in its
    file. It then shrinks with the cube of its size, so that a full stop stays a dot.
  - '`\lt`, `\gt`, `\sqrt` and `\ldots` are spelt as in HASY: `<`, `>`, `\sqrt{}` and `\dots`.'
  - Writers are renumbered, and their age, gender and hand are left out.
