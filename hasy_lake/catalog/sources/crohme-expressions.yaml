about:
  title: The expressions of CROHME, the Competition on Recognition of Online Handwritten Mathematical Expressions
  credit: Harold Mouchère, Christian Viard-Gaudin, Richard Zanibbi, Utpal Garain and the contributing laboratories
  date: 2014
  citation: H. Mouchère, C. Viard-Gaudin, R. Zanibbi and U. Garain. ICFHR 2014 competition on recognition of on-line
    handwritten mathematical expressions (CROHME 2014). 2014.
  homepage: https://www.isical.ac.in/~crohme/
  terms:
    summary: CC BY-NC-SA, according to third parties. Its version is not confirmed.
    license: other
    redistribution: non-commercial
  flaws:
    - Two training files are not well-formed XML, and three files of 2013's test set misspell the attribute that marks
      their LaTeX. They are rejected.
    - The LaTeX is as each laboratory typed it. Its spaces and braces vary, and 46% of the training texts lack the
      dollar signs that are around all the others.
    - MathBrush's files name no writer. The other laboratories name theirs each in its own way, so a name may recur.
since: 3
rows: {train: 8834, validation: 668, test: 986}
known_rejects: 5
manual: Download the CROHME 2014 package from the competition's page, https://www.isical.ac.in/~crohme/.
layouts:
  - format: inkml
    unit: expression
    folders: {TrainINKML: train, TestINKMLGT: validation, TestEM2014GT: test}
    private: true  # Files are named after their writers.
shared_writers: [Unknown]
unconfirmed:
  - The terms. The folders were seen in a re-pack, not in the competition's own package.
