sources:
  - name: raw
    tables:
      - name: checkouts
      - name: subscriptions
