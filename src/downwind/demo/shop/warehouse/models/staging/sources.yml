sources:
  - name: raw
    tables:
      - name: checkouts
