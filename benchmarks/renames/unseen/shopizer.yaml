repo: shopizer-ecommerce/shopizer
commit: 7460ceb86cb7c5feac5f0b057632655ae1cc9e5b
labelled: by a language model, from reading
skipped: {keys: 8, unread: 4, common: 0, inherited: 7}
renames:
  - table: PRODUCT
    column: DATE_AVAILABLE
    spellings:
      DATE_AVAILABLE: ON_SALE_FROM
      dateAvailable: onSaleFrom
      getDateAvailable: getOnSaleFrom
      setDateAvailable: setOnSaleFrom
    definition:
      - sm-core-model/src/main/java/com/salesmanager/core/model/catalog/product/Product.java:130
      - sm-core-model/src/main/java/com/salesmanager/core/model/catalog/product/Product.java:132
      - sm-core-model/src/main/java/com/salesmanager/core/model/catalog/product/Product.java:442
      - sm-core-model/src/main/java/com/salesmanager/core/model/catalog/product/Product.java:443
      - sm-core-model/src/main/java/com/salesmanager/core/model/catalog/product/Product.java:446
      - sm-core-model/src/main/java/com/salesmanager/core/model/catalog/product/Product.java:447
    broken:
      - sm-core/src/main/java/com/salesmanager/core/business/repositories/catalog/category/CategoryRepositoryImpl.java:27
      - sm-core/src/main/java/com/salesmanager/core/business/repositories/catalog/product/ProductRepositoryImpl.java:244
      - sm-core/src/main/java/com/salesmanager/core/business/repositories/catalog/product/ProductRepositoryImpl.java:315
      - sm-core/src/main/java/com/salesmanager/core/business/repositories/catalog/product/ProductRepositoryImpl.java:442
      - sm-core/src/main/java/com/salesmanager/core/business/repositories/catalog/product/ProductRepositoryImpl.java:463
      - sm-core/src/main/java/com/salesmanager/core/business/repositories/catalog/product/ProductRepositoryImpl.java:492
      - sm-core/src/main/java/com/salesmanager/core/business/repositories/catalog/product/ProductRepositoryImpl.java:541
      - sm-core/src/main/java/com/salesmanager/core/business/repositories/catalog/product/ProductRepositoryImpl.java:670
      - sm-core/src/main/java/com/salesmanager/core/business/repositories/catalog/product/ProductRepositoryImpl.java:672
      - sm-core/src/main/java/com/salesmanager/core/business/repositories/catalog/product/ProductRepositoryImpl.java:842
      - sm-core/src/main/java/com/salesmanager/core/business/repositories/catalog/product/ProductRepositoryImpl.java:844
      - sm-shop/src/main/java/com/salesmanager/shop/mapper/catalog/ReadableMinimalProductMapper.java:78
      - sm-shop/src/main/java/com/salesmanager/shop/mapper/catalog/ReadableMinimalProductMapper.java:79
      - sm-shop/src/main/java/com/salesmanager/shop/mapper/catalog/product/PersistableProductDefinitionMapper.java:80
      - sm-shop/src/main/java/com/salesmanager/shop/mapper/catalog/product/PersistableProductDefinitionMapper.java:113
      - sm-shop/src/main/java/com/salesmanager/shop/mapper/catalog/product/PersistableProductMapper.java:101
      - sm-shop/src/main/java/com/salesmanager/shop/mapper/catalog/product/PersistableProductMapper.java:148
      - sm-shop/src/main/java/com/salesmanager/shop/mapper/catalog/product/ReadableProductDefinitionMapper.java:81
      - sm-shop/src/main/java/com/salesmanager/shop/mapper/catalog/product/ReadableProductMapper.java:108
      - sm-shop/src/main/java/com/salesmanager/shop/mapper/catalog/product/ReadableProductMapper.java:133
      - sm-shop/src/main/java/com/salesmanager/shop/mapper/catalog/product/ReadableProductMapper.java:134
      - sm-shop/src/main/java/com/salesmanager/shop/populator/catalog/ReadableProductPopulator.java:162
      - sm-shop/src/main/java/com/salesmanager/shop/populator/catalog/ReadableProductPopulator.java:163
      - sm-shop/src/main/java/com/salesmanager/shop/store/controller/shoppingCart/facade/ShoppingCartFacadeImpl.java:225
      - sm-shop/src/main/java/com/salesmanager/shop/store/controller/shoppingCart/facade/ShoppingCartFacadeImpl.java:278
      - sm-shop/src/main/java/com/salesmanager/shop/store/controller/shoppingCart/facade/ShoppingCartFacadeImpl.java:403
    unsure: []
  - table: CUSTOMER_OPTIN
    column: FIRST
    spellings:
      FIRST: FORENAME
      firstName: forename
      getFirstName: getForename
      setFirstName: setForename
    definition:
      - sm-core-model/src/main/java/com/salesmanager/core/model/system/optin/CustomerOptin.java:66
      - sm-core-model/src/main/java/com/salesmanager/core/model/system/optin/CustomerOptin.java:67
      - sm-core-model/src/main/java/com/salesmanager/core/model/system/optin/CustomerOptin.java:105
      - sm-core-model/src/main/java/com/salesmanager/core/model/system/optin/CustomerOptin.java:106
      - sm-core-model/src/main/java/com/salesmanager/core/model/system/optin/CustomerOptin.java:109
      - sm-core-model/src/main/java/com/salesmanager/core/model/system/optin/CustomerOptin.java:110
    broken:
      - sm-shop/src/main/java/com/salesmanager/shop/store/controller/customer/facade/CustomerFacadeImpl.java:818
      - sm-shop/src/main/java/com/salesmanager/shop/store/controller/customer/facade/CustomerFacadeImpl.java:823
    unsure: []
  - table: ORDERS
    column: IP_ADDRESS
    spellings:
      IP_ADDRESS: BUYER_IP
      ipAddress: buyerIp
      getIpAddress: getBuyerIp
      setIpAddress: setBuyerIp
    definition:
      - sm-core-model/src/main/java/com/salesmanager/core/model/order/Order.java:89
      - sm-core-model/src/main/java/com/salesmanager/core/model/order/Order.java:90
      - sm-core-model/src/main/java/com/salesmanager/core/model/order/Order.java:228
      - sm-core-model/src/main/java/com/salesmanager/core/model/order/Order.java:229
      - sm-core-model/src/main/java/com/salesmanager/core/model/order/Order.java:232
      - sm-core-model/src/main/java/com/salesmanager/core/model/order/Order.java:233
    broken:
      - sm-core/src/main/java/com/salesmanager/core/business/services/order/OrderServiceImpl.java:141
    unsure: []
  - table: ORDERS
    column: ORDER_TOTAL
    spellings:
      ORDER_TOTAL: AMOUNT_PAYABLE
      total: amountPayable
      getTotal: getAmountPayable
      setTotal: setAmountPayable
    definition:
      - sm-core-model/src/main/java/com/salesmanager/core/model/order/Order.java:86
      - sm-core-model/src/main/java/com/salesmanager/core/model/order/Order.java:87
      - sm-core-model/src/main/java/com/salesmanager/core/model/order/Order.java:219
      - sm-core-model/src/main/java/com/salesmanager/core/model/order/Order.java:220
      - sm-core-model/src/main/java/com/salesmanager/core/model/order/Order.java:223
      - sm-core-model/src/main/java/com/salesmanager/core/model/order/Order.java:224
    broken:
      - sm-core/src/main/java/com/salesmanager/core/business/modules/integration/payment/impl/BeanStreamPayment.java:94
      - sm-core/src/main/java/com/salesmanager/core/business/modules/integration/payment/impl/BeanStreamPayment.java:116
      - sm-core/src/main/java/com/salesmanager/core/business/modules/integration/payment/impl/BraintreePayment.java:248
      - sm-core/src/main/java/com/salesmanager/core/business/modules/integration/payment/impl/PayPalExpressCheckoutPayment.java:596
      - sm-core/src/main/java/com/salesmanager/core/business/modules/integration/payment/impl/PayPalExpressCheckoutPayment.java:653
      - sm-core/src/main/java/com/salesmanager/core/business/modules/integration/payment/impl/Stripe3Payment.java:237
      - sm-core/src/main/java/com/salesmanager/core/business/modules/integration/payment/impl/Stripe3Payment.java:260
      - sm-core/src/main/java/com/salesmanager/core/business/modules/integration/payment/impl/Stripe3Payment.java:420
      - sm-core/src/main/java/com/salesmanager/core/business/modules/integration/payment/impl/StripePayment.java:228
      - sm-core/src/main/java/com/salesmanager/core/business/modules/integration/payment/impl/StripePayment.java:375
      - sm-core/src/main/java/com/salesmanager/core/business/services/payments/PaymentServiceImpl.java:335
      - sm-core/src/main/java/com/salesmanager/core/business/services/payments/PaymentServiceImpl.java:339
      - sm-core/src/main/java/com/salesmanager/core/business/services/payments/PaymentServiceImpl.java:512
      - sm-core/src/main/java/com/salesmanager/core/business/services/payments/PaymentServiceImpl.java:538
      - sm-core/src/main/java/com/salesmanager/core/business/services/payments/PaymentServiceImpl.java:580
      - sm-core/src/main/java/com/salesmanager/core/business/services/payments/PaymentServiceImpl.java:731
      - sm-core/src/main/java/com/salesmanager/core/business/services/payments/PaymentServiceImpl.java:735
      - sm-shop/src/main/java/com/salesmanager/shop/store/controller/order/facade/OrderFacadeImpl.java:443
      - sm-shop/src/main/java/com/salesmanager/shop/store/controller/order/facade/OrderFacadeImpl.java:1296
    unsure: []
  - table: ORDERS
    column: CC_OWNER
    spellings:
      CC_OWNER: CC_HOLDER
      ccOwner: ccHolder
      getCcOwner: getCcHolder
      setCcOwner: setCcHolder
    definition:
      - sm-core-model/src/main/java/com/salesmanager/core/model/order/payment/CreditCard.java:17
      - sm-core-model/src/main/java/com/salesmanager/core/model/order/payment/CreditCard.java:18
      - sm-core-model/src/main/java/com/salesmanager/core/model/order/payment/CreditCard.java:29
      - sm-core-model/src/main/java/com/salesmanager/core/model/order/payment/CreditCard.java:30
      - sm-core-model/src/main/java/com/salesmanager/core/model/order/payment/CreditCard.java:33
      - sm-core-model/src/main/java/com/salesmanager/core/model/order/payment/CreditCard.java:34
    broken:
      - sm-shop/src/main/java/com/salesmanager/shop/store/controller/order/facade/OrderFacadeImpl.java:514
    unsure: []
