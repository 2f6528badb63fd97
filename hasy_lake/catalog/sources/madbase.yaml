about:
  title: MADBase
  language: Arabic
  credit: Sherif Abdelazeem and Ezzat El-Sherif, The American University in Cairo
  date: 2008
  citation: S. Abdleazeem and E. El-Sherif. Arabic handwritten digit recognition. 2008. doi:10.1007/s10032-008-0073-5
  homepage: https://datacenter.aucegypt.edu/shazeem/
rows: {train: 60000, test: 10000}
downloads:
  - url: https://datacenter.aucegypt.edu/shazeem/Files/MAHDBase_TrainingSet.rar
    sha256: ae2d5bcd658320eaf054de1ba46aac187a0470830d685258a0a2b0659c8d2eb8
  - url: https://datacenter.aucegypt.edu/shazeem/Files/MAHDBase_TestingSet.rar
    sha256: a8294a266f1843b4c659291dfda6e71620abbfcaec47e4313024c691eb494b1d
layouts:
  - format: images
    ink: dark
    only: 'writer\d+_pass\d+_digit\d\.bmp$'
    labels: {pattern: '((?P<split>training|testing)Set/(.*/)?)?writer(?P<writer>\d+)_pass\d+_digit(?P<label>\d)'}
    private: false  # A writer is only a number.
  - format: images
    ink: light
    only: 'id_\d+_label_\d\.png$'
    labels: {pattern: '(\b(?P<split>train|test)[^/]*/(.*/)?)?[^/]*label_(?P<label>\d)[^/]*$'}
  - format: pixel-table
    ink: light
    transposed: true
    optional_sets: true
    sets:
      train: {images: "csvTrainImages*.csv", labels: "csvTrainLabel*.csv"}
      test: {images: "csvTestImages*.csv", labels: "csvTestLabel*.csv"}
mnist_mix_file: MADBase_train_test.npz
unconfirmed:
  - The BMP and CSV layouts have run on stand-in files only. The checksums and the BMPs' ink come from documentation, and
    the CSVs are assumed to be transposed.
