"""What the tests share: writers of small real files, and ways to run the product on them."""
