about:
  title: ARDIS, dataset IV
  language: Swedish
  credit: H. Kusetogullari, A. Yavariabdi, A. Cheddad, H. Grahn and J. Hall, from Arkiv Digital's church records
  date: 2019
  citation: "H. Kusetogullari, A. Yavariabdi, A. Cheddad, H. Grahn and J. Hall. ARDIS: a Swedish historical
    handwritten digit dataset. 2019. doi:10.1007/s00521-019-04163-3"
  homepage: https://github.com/ARDISDataset/ARDIS
  terms:
    summary: For research only. It may not be redistributed.
    license: other
    redistribution: forbidden
rows: {train: 6600, test: 1000}
downloads:
  - url: https://raw.githubusercontent.com/ARDISDataset/ARDIS/da61a5f15b38725c0a1200b70f47cb31bd5c5733/ARDIS_DATASET_IV.rar
    sha256: bc833da33fa0497a1f32958c5d654e6c7e0396f6beacc7c51f9cc8aeb942e27e
layouts:
  - format: pixel-table
    ink: light
    optional_sets: true
    sets:
      train: {images: ARDIS_train_2828.csv, labels: ARDIS_train_labels.csv}
      test: {images: ARDIS_test_2828.csv, labels: ARDIS_test_labels.csv}
mnist_mix_file: ARDIS_train_test.npz
