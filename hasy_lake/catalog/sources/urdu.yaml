about:
  title: UHaT, the Urdu handwritten text dataset (digits)
  language: Urdu
  credit: Hazrat Ali and colleagues
  date: 2020
  citation: H. Ali, A. Ullah, T. Iqbal and S. Khattak. Pioneer dataset and automatic recognition of Urdu handwritten
    characters using a deep autoencoder and convolutional neural network. 2020. doi:10.1007/s42452-019-1914-1
  homepage: https://zenodo.org/records/3670611
  flaws:
    - Only 7,014 of the 8,020 images are distinct, 487 of the 1,414 test images are also in train, and three are blank.
rows: {train: 6606, test: 1414}
downloads:
  - url: https://zenodo.org/records/3670611/files/data.zip
layouts:
  - format: images
    ink: light
    only: 'digits[_ ](train|test)[_ ]set/'
    labels: {pattern: 'digits[_ ](?P<split>train|test)[_ ]set/(?P<label>\d)/'}
unconfirmed:
  - The archive has no known checksum.
