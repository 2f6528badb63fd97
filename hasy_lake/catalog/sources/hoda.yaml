about:
  title: Hoda (FARSI in the MNIST-MIX paper)
  language: Farsi
  credit: Hossein Khosravi and Ehsanollah Kabir
  date: 2007
  citation: H. Khosravi and E. Kabir. Introducing a very large dataset of handwritten Farsi digits and a study on their
    varieties. 2007. doi:10.1016/j.patrec.2006.12.022
  terms:
    summary: For research and non-commercial use. Nothing is said of redistribution.
    license: other
  flaws:
    - The crops are tight, 3 to 64 pixels a side, so resizing stretches a narrow digit to the full square.
rows: {train: 60000, test: 20000}
downloads:
  - url: https://raw.githubusercontent.com/amir-saniyan/HodaDatasetReader/728dd5465fcf38c3c82a1d3fda721da30b2e70ed/DigitDB/Train%2060000.cdb
  - url: https://raw.githubusercontent.com/amir-saniyan/HodaDatasetReader/728dd5465fcf38c3c82a1d3fda721da30b2e70ed/DigitDB/Test%2020000.cdb
    sha256: f947c38071c886677ec212fe5000863fafae0b4ed349d97d51c33abe3c8e2b07
layouts:
  - format: cdb
    optional_sets: true
    sets:  # RemainingSamples.cdb is not part of MNIST-MIX.
      train: {images: "Train?60000.cdb"}
      test: {images: "Test?20000.cdb"}
  - format: arrays  # The training set only.
    ink: light
    sets:
      train: {images: Data_hoda_full.mat}
mnist_mix_file: Farsi_train_test.npz
unconfirmed:
  - The training file has no known checksum.
