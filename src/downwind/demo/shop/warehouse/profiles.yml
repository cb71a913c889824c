warehouse:
  target: prod
  outputs:
    prod:
      type: postgres
      schema: analytics
