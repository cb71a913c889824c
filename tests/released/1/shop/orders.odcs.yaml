apiVersion: v3.1.0
kind: DataContract
id: orders
version: 1.0.0
status: active
team: {name: shop, members: [{username: a@example.com, role: owner}]}
servers: [{server: files, type: local, path: orders.csv, format: csv}]
customProperties:
  - {property: compatibility, value: BACKWARD}
  - {property: noticeDays, value: 14}
  - {property: reserved, value: [old]}
  - {property: consumers, value: [{name: crm, owner: "@shop/crm", fields: [id]}]}
slaProperties:
  - {property: latency, value: 2, unit: h, element: orders.placed_at}
  - {property: throughput, value: 5, unit: rows/h, element: orders.placed_at}
  - {property: retention, value: 1, unit: y}
schema:
  - name: orders
    physicalType: table
    quality: [{metric: rowCount, mustBeBetween: [1, 9]}, {type: sql, query: "select count(*) from {object}", mustBe: 1}]
    properties:
      - {name: id, logicalType: integer, physicalType: bigint, primaryKey: true, required: true, examples: [1]}
      - name: user_id
        logicalType: integer
        classification: pii
        logicalTypeOptions: {minimum: 1, multipleOf: 1}
        customProperties: [{property: deprecatedOn, value: "2030-02-01"}, {property: removeAfter, value: "2030-04-01"}]
      - {name: placed_at, logicalType: timestamp, logicalTypeOptions: {format: "yyyy-MM-dd HH:mm"}}
      - name: state
        logicalType: string
        logicalTypeOptions: {pattern: "^[a-z]+$", maxLength: 9}
        quality: [{metric: invalidValues, arguments: {validValues: [new, paid]}, mustBe: 0}]
      - {name: tags, logicalType: array, items: {logicalType: object, properties: [{name: k, logicalType: string}]}}
