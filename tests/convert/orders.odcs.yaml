apiVersion: v3.2.0
kind: DataContract
id: orders
version: 1.2.0
status: active
description:
  purpose: Orders as they were placed.
schema:
  - name: orders
    physicalName: shop.orders
    description: One order.
    properties:
      - {name: id, logicalType: string, physicalType: uuid, primaryKey: true}
      - name: customer_id
        logicalType: integer
        physicalType: bigint
        required: true
        relationships: [{to: customers.id}]
      - name: status
        logicalType: string
        required: true
        enum: [{value: placed}, {value: paid}]
      - {name: total, logicalType: number, physicalType: "numeric(12, 2)", required: true, logicalTypeOptions: {minimum: 0}}
      - name: coupon
        logicalType: string
        physicalType: varchar(8)
        logicalTypeOptions: {pattern: '^[A-Z]+\d$'}
        description: As the customer typed it.
        classification: internal
      - {name: placed_at, logicalType: timestamp, physicalType: timestamptz, required: true}
      - {name: gift, logicalType: boolean, customProperties: [{property: default, value: false}]}
      - {name: tags, logicalType: array, items: {logicalType: string}, logicalTypeOptions: {maxItems: 2}}
      - name: address
        logicalType: object
        properties:
          - {name: city, logicalType: string, required: true}
    quality:
      - {metric: rowCount, mustBeGreaterThan: 0}
  - name: customers
    properties:
      - {name: id, logicalType: integer, physicalType: bigint, primaryKey: true}
slaProperties:
  - {property: latency, value: 1, unit: h, element: orders.placed_at}
