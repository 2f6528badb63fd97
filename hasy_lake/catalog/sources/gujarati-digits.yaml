about:
  title: Gujarati handwritten digits
  language: Gujarati
  credit: github.com/kishanjesalpura
  homepage: https://github.com/kishanjesalpura
  terms: {summary: MIT., license: mit, redistribution: permitted}
  flaws:
    - All 100 images of the release's test set are also in its train set, so a score on that split says nothing of
      unseen writing.
since: 2
rows: {train: 1000, test: 100}
manual: Get the folder `Dataset` of the Gujarati digits that https://github.com/kishanjesalpura publishes.
layouts:
  - format: images
    ink: dark
    only: '(^|/)\d/[^/]+\.png$'
    default_split: train
