about:
  title: Thai handwritten numbers
  language: Thai
  credit: The thai-handwriting-number project (github.com/kittinan), from drawings by the visitors of its web page
  homepage: https://github.com/kittinan/thai-handwriting-number
  terms: {summary: MIT., license: mit, redistribution: permitted}
  flaws:
    - About one image in 25 is blank.
    - The release has no split and names no writers. A UUID in each file's name seems to mark one session of drawing, and
      is given as the writer. Unless the split is drawn by writer, one session has images in both train and test.
since: 2
rows: 3882
downloads:
  - url: https://github.com/kittinan/thai-handwriting-number/archive/7a79c7b6bd1d.zip
layouts:
  - &folders
    format: images
    ink: dark
    only: 'data/raw/(.*/)?(10|[1-9])/[^/]+\.png$'
    labels: {pattern: '(?P<writer>[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})?\.png$'}
    private: false  # A session is only a random number.
    rename: {10: 0}
    fit_ink: true  # They were drawn at any size and place on a large canvas.
  - {<<: *folders, only: '(^|/)(10|[1-9])/[^/]+\.png$'}
unconfirmed:
  - GitHub's archive of a commit has no stable checksum, and its layout comes from documentation.
