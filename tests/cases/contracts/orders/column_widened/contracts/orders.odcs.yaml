# Agreed between checkout and analytics.
apiVersion: v3.2.0
kind: DataContract
id: orders
version: 1.0.0
status: active
schema:
  - name: orders
    physicalType: table
    dataGranularityDescription: One row for each order.
    properties:
      - name: id
        logicalType: integer
        description: The order's number.
        primaryKey: true
        classification: internal
      - name: user_id
        logicalType: integer
        description: Who ordered.
        required: true
        classification: pseudonymous-id  # not an email

      # Finance reads this.
      - name: amount
        logicalType: number
        physicalType: numeric(12, 2)
        description: The total, with tax.
        required: true
        classification: internal
        customProperties:
          - property: unit
            value: EUR
      - name: status
        logicalType: string
        physicalType: varchar(64)
        description: How far the order has come.
        required: true
        classification: internal
      - name: email
        logicalType: string
        description: Where the receipt went.
        classification: pii
        quality:
          - metric: nullValues
            mustBeLessThan: 5
            unit: percent
      - {name: coupon, logicalType: string, description: The code that was used., classification: public}
      - name: created_at
        logicalType: timestamp
        logicalTypeOptions: {timezone: true, defaultTimezone: Etc/UTC}
        description: When it was placed.
        required: true
        classification: internal
slaProperties:
  - property: latency
    value: 24
    unit: h
    element: orders.created_at
  - property: availability
    value: 99.9%
team:
  members:
    - {username: "@shop/commerce", role: business owner}
    - {username: "@shop/checkout", role: technical owner}
support:
  - {channel: checkout-on-call, url: "https://pager.example.com/checkout"}
customProperties:
  - property: compatibility
    value: FULL_TRANSITIVE
