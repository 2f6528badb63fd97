about:
  title: Chinese MNIST (digits)
  language: Chinese
  credit: Kianoush Nazarpour and Meng Chen, Newcastle University
  date: 2017
  citation: K. Nazarpour and M. Chen. Handwritten Chinese Numbers. Newcastle University, 2017.
  terms:
    summary: CC BY 4.0, according to third parties.
    license: cc-by-4.0
    redistribution: permitted
since: 2
rows: 10000
manual: Download "Handwritten Chinese Numbers" from Newcastle University's data repository, or "Chinese MNIST" from Kaggle.
layouts:
  - format: images
    ink: light
    only: 'input_\d+_\d+_(10|[1-9])\.jpg$'  # Codes 11 to 15 are ten, a hundred and larger numbers.
    labels: {pattern: 'input_(?P<writer>\d+)_\d+_(?P<label>\d+)'}
    rename: {1: 0, 2: 1, 3: 2, 4: 3, 5: 4, 6: 5, 7: 6, 8: 7, 9: 8, 10: 9}
    fit_ink: true  # They are faint, and small in their frame.
    private: false  # A writer is only a number.
unconfirmed:
  - The terms.
