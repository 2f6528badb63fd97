about:
  title: BanglaLekha-Isolated (digits)
  language: Bangla
  credit: Mithun Biswas and colleagues
  date: 2017
  citation: "M. Biswas and others. BanglaLekha-Isolated: A multi-purpose comprehensive dataset of handwritten Bangla
    isolated characters. 2017. doi:10.1016/j.dib.2017.03.035"
  homepage: https://data.mendeley.com/datasets/hf6sf8zrkc/2
  terms:
    summary: CC BY 4.0. One third-party list says non-commercial.
    license: cc-by-4.0
    redistribution: permitted
rows: 19748
manual: Download BanglaLekha-Isolated.zip from https://data.mendeley.com/datasets/hf6sf8zrkc/2.
layouts:
  - format: images
    ink: light
    only: '(^|/)(5[1-9]|60)/[^/]+$'  # Of 84 folders, these are the digits.
    labels: {pattern: '(?P<label>\d\d)/((?P<writer>[^/]+)_\d+|[^/]+)\.\w+$'}
    rename: {51: 0, 52: 1, 53: 2, 54: 3, 55: 4, 56: 5, 57: 6, 58: 7, 59: 8, 60: 9}
    private: true  # A name holds the writer's district, school, gender and age, and some writers are children.
mnist_mix_file: BanglaLekha_train_test.npz
unconfirmed:
  - The reader has run on stand-in files only. The ink comes from documentation.
