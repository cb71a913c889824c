exposures:
  - name: attribution
    type: dashboard
    owner: {name: "@shop/marketing"}
    depends_on:
      - ref('customers')
