about:
  title: CROHME, the Competition on Recognition of Online Handwritten Mathematical Expressions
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
    - Two training files are not well-formed XML, and one symbol of 2013's test set has no trace. They are rejected.
    - MathBrush's files name no writer. The other laboratories name theirs each in its own way, so a name may recur.
since: 2
rows: {train: 85782, validation: 6082, test: 10019}
known_rejects: 3
manual: Download the CROHME 2014 package from the competition's page, https://www.isical.ac.in/~crohme/.
layouts:
  - format: inkml
    folders: {TrainINKML: train, TestINKMLGT: validation, TestEM2014GT: test}
    rename: {'\lt': '<', '\gt': '>', '\sqrt': '\sqrt{}', '\ldots': '\dots'}  # As HASY spells them.
    private: true  # Files are named after their writers.
shared_writers: [Unknown]
unconfirmed:
  - The terms. The folders were seen in a re-pack, not in the competition's own package.
