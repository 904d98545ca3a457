setup: ""
max_files: 3
projects:
  - path: storefront
    test: npm test
  - path: orders
    test: python3 -m pytest
  - path: ledger
    test: php tests/run.php
