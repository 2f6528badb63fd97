about:
  title: ISI Bangla numerals
  language: Bangla
  credit: Ujjwal Bhattacharya and B. B. Chaudhuri, Indian Statistical Institute
  date: 2009
  citation: U. Bhattacharya and B. B. Chaudhuri. Handwritten numeral databases of Indian scripts and multistage
    recognition of mixed numerals. 2009.
  homepage: https://www.isical.ac.in/~ujjwal/download/database.html
  terms:
    summary: Given on application. It may not be redistributed.
    license: other
    redistribution: forbidden
rows: {train: 19392, test: 4000}
manual: Apply for the Bangla numeral database at https://www.isical.ac.in/~ujjwal/download/database.html.
layouts:
  - format: images
    ink: dark
    only: '(^|/)\d/[^/]+$'
    labels: {pattern: '((?P<split>train|test)[^/]*/)?(?P<label>\d)/[^/]+$'}
mnist_mix_file: ISI_Bangla_train_test.npz
unconfirmed:
  - The reader has run on stand-in files only. The ink, and how train and test are kept apart, are assumed.
