repo: apolloconfig/apollo
commit: b4ab0ea9fb6556a8c107705f84677cc28db8f41d
labelled: by a language model, from reading
skipped: {keys: 0, unread: 0, common: 9}
renames:
  - table: AuditLog
    column: FollowsFromSpanId
    spellings:
      FollowsFromSpanId: PreviousSpanId
      followsFromSpanId: previousSpanId
      getFollowsFromSpanId: getPreviousSpanId
      setFollowsFromSpanId: setPreviousSpanId
    definition:
      - apollo-audit/apollo-audit-impl/src/main/java/com/ctrip/framework/apollo/audit/entity/ApolloAuditLog.java:37
      - apollo-audit/apollo-audit-impl/src/main/java/com/ctrip/framework/apollo/audit/entity/ApolloAuditLog.java:38
      - apollo-audit/apollo-audit-impl/src/main/java/com/ctrip/framework/apollo/audit/entity/ApolloAuditLog.java:80
      - apollo-audit/apollo-audit-impl/src/main/java/com/ctrip/framework/apollo/audit/entity/ApolloAuditLog.java:81
      - apollo-audit/apollo-audit-impl/src/main/java/com/ctrip/framework/apollo/audit/entity/ApolloAuditLog.java:84
      - apollo-audit/apollo-audit-impl/src/main/java/com/ctrip/framework/apollo/audit/entity/ApolloAuditLog.java:85
      - scripts/sql/profiles/h2-default/apolloconfigdb.sql:437
      - scripts/sql/profiles/h2-default/apolloportaldb.sql:421
      - scripts/sql/profiles/mysql-database-not-specified/apolloconfigdb.sql:450
      - scripts/sql/profiles/mysql-database-not-specified/apolloportaldb.sql:435
      - scripts/sql/profiles/mysql-default/apolloconfigdb.sql:455
      - scripts/sql/profiles/mysql-default/apolloportaldb.sql:440
      - scripts/sql/src/apolloconfigdb.sql:443
      - scripts/sql/src/apolloportaldb.sql:428
    add:
      scripts/sql/src/delta/v300-v310/apolloconfigdb-v300-v310.sql: |
        ALTER TABLE `AuditLog` CHANGE COLUMN `FollowsFromSpanId` `PreviousSpanId` varchar(32) DEFAULT NULL;
      scripts/sql/profiles/h2-default/delta/v300-v310/apolloconfigdb-v300-v310.sql: |
        ALTER TABLE `AuditLog` CHANGE COLUMN `FollowsFromSpanId` `PreviousSpanId` varchar(32) DEFAULT NULL;
      scripts/sql/profiles/mysql-database-not-specified/delta/v300-v310/apolloconfigdb-v300-v310.sql: |
        ALTER TABLE `AuditLog` CHANGE COLUMN `FollowsFromSpanId` `PreviousSpanId` varchar(32) DEFAULT NULL;
      scripts/sql/profiles/mysql-default/delta/v300-v310/apolloconfigdb-v300-v310.sql: |
        USE ApolloConfigDB;

        ALTER TABLE `AuditLog` CHANGE COLUMN `FollowsFromSpanId` `PreviousSpanId` varchar(32) DEFAULT NULL;
      scripts/sql/src/delta/v300-v310/apolloportaldb-v300-v310.sql: |
        ALTER TABLE `AuditLog` CHANGE COLUMN `FollowsFromSpanId` `PreviousSpanId` varchar(32) DEFAULT NULL;
      scripts/sql/profiles/h2-default/delta/v300-v310/apolloportaldb-v300-v310.sql: |
        ALTER TABLE `AuditLog` CHANGE COLUMN `FollowsFromSpanId` `PreviousSpanId` varchar(32) DEFAULT NULL;
      scripts/sql/profiles/mysql-database-not-specified/delta/v300-v310/apolloportaldb-v300-v310.sql: |
        ALTER TABLE `AuditLog` CHANGE COLUMN `FollowsFromSpanId` `PreviousSpanId` varchar(32) DEFAULT NULL;
      scripts/sql/profiles/mysql-default/delta/v300-v310/apolloportaldb-v300-v310.sql: |
        USE ApolloPortalDB;

        ALTER TABLE `AuditLog` CHANGE COLUMN `FollowsFromSpanId` `PreviousSpanId` varchar(32) DEFAULT NULL;
    broken:
      - apollo-audit/apollo-audit-impl/src/main/java/com/ctrip/framework/apollo/audit/entity/ApolloAuditLog.java:142
      - apollo-audit/apollo-audit-impl/src/main/java/com/ctrip/framework/apollo/audit/util/ApolloAuditUtil.java:86
    unsure:
      - apollo-audit/apollo-audit-impl/src/main/java/com/ctrip/framework/apollo/audit/entity/ApolloAuditLog.java:141
      - apollo-audit/apollo-audit-impl/src/main/java/com/ctrip/framework/apollo/audit/service/ApolloAuditLogService.java:45
  - table: GrayReleaseRule
    column: Rules
    spellings:
      Rules: TargetingJson
      rules: targetingJson
      getRules: getTargetingJson
      setRules: setTargetingJson
    definition:
      - apollo-biz/src/main/java/com/ctrip/framework/apollo/biz/entity/GrayReleaseRule.java:47
      - apollo-biz/src/main/java/com/ctrip/framework/apollo/biz/entity/GrayReleaseRule.java:48
      - apollo-biz/src/main/java/com/ctrip/framework/apollo/biz/entity/GrayReleaseRule.java:88
      - apollo-biz/src/main/java/com/ctrip/framework/apollo/biz/entity/GrayReleaseRule.java:89
      - apollo-biz/src/main/java/com/ctrip/framework/apollo/biz/entity/GrayReleaseRule.java:92
      - apollo-biz/src/main/java/com/ctrip/framework/apollo/biz/entity/GrayReleaseRule.java:93
      - scripts/sql/profiles/h2-default/apolloconfigdb.sql:171
      - scripts/sql/profiles/mysql-database-not-specified/apolloconfigdb.sql:172
      - scripts/sql/profiles/mysql-default/apolloconfigdb.sql:177
      - scripts/sql/src/apolloconfigdb.sql:165
    add:
      scripts/sql/src/delta/v300-v310/apolloconfigdb-v300-v310.sql: |
        ALTER TABLE `GrayReleaseRule` CHANGE COLUMN `Rules` `TargetingJson` varchar(16000) DEFAULT '[]';
      scripts/sql/profiles/h2-default/delta/v300-v310/apolloconfigdb-v300-v310.sql: |
        ALTER TABLE `GrayReleaseRule` CHANGE COLUMN `Rules` `TargetingJson` varchar(16000) DEFAULT '[]';
      scripts/sql/profiles/mysql-database-not-specified/delta/v300-v310/apolloconfigdb-v300-v310.sql: |
        ALTER TABLE `GrayReleaseRule` CHANGE COLUMN `Rules` `TargetingJson` varchar(16000) DEFAULT '[]';
      scripts/sql/profiles/mysql-default/delta/v300-v310/apolloconfigdb-v300-v310.sql: |
        USE ApolloConfigDB;

        ALTER TABLE `GrayReleaseRule` CHANGE COLUMN `Rules` `TargetingJson` varchar(16000) DEFAULT '[]';
    broken:
      - apollo-adminservice/src/main/java/com/ctrip/framework/apollo/adminservice/controller/NamespaceBranchController.java:87
      - apollo-adminservice/src/main/java/com/ctrip/framework/apollo/adminservice/controller/NamespaceBranchController.java:102
      - apollo-biz/src/main/java/com/ctrip/framework/apollo/biz/grayReleaseRule/GrayReleaseRulesHolder.java:280
      - apollo-biz/src/main/java/com/ctrip/framework/apollo/biz/service/NamespaceBranchService.java:126
      - apollo-biz/src/main/java/com/ctrip/framework/apollo/biz/service/NamespaceBranchService.java:129
      - apollo-biz/src/main/java/com/ctrip/framework/apollo/biz/service/NamespaceBranchService.java:151
      - apollo-biz/src/main/java/com/ctrip/framework/apollo/biz/service/NamespaceBranchService.java:181
      - apollo-biz/src/main/java/com/ctrip/framework/apollo/biz/service/ReleaseService.java:391
    unsure: []
  - table: ServiceRegistry
    column: ServiceName
    spellings:
      ServiceName: RegisteredApp
      serviceName: registeredApp
      getServiceName: getRegisteredApp
      setServiceName: setRegisteredApp
      findByServiceNameAndDataChangeLastModifiedTimeGreaterThan: findByRegisteredAppAndDataChangeLastModifiedTimeGreaterThan
      findByServiceNameAndUri: findByRegisteredAppAndUri
      deleteByServiceNameAndUri: deleteByRegisteredAppAndUri
    definition:
      - apollo-biz/src/main/java/com/ctrip/framework/apollo/biz/entity/ServiceRegistry.java:45
      - apollo-biz/src/main/java/com/ctrip/framework/apollo/biz/entity/ServiceRegistry.java:46
      - apollo-biz/src/main/java/com/ctrip/framework/apollo/biz/entity/ServiceRegistry.java:99
      - apollo-biz/src/main/java/com/ctrip/framework/apollo/biz/entity/ServiceRegistry.java:100
      - apollo-biz/src/main/java/com/ctrip/framework/apollo/biz/entity/ServiceRegistry.java:103
      - apollo-biz/src/main/java/com/ctrip/framework/apollo/biz/entity/ServiceRegistry.java:104
      - scripts/sql/profiles/h2-default/apolloconfigdb.sql:417
      - scripts/sql/profiles/h2-default/apolloconfigdb.sql:424
      - scripts/sql/profiles/mysql-database-not-specified/apolloconfigdb.sql:429
      - scripts/sql/profiles/mysql-database-not-specified/apolloconfigdb.sql:436
      - scripts/sql/profiles/mysql-default/apolloconfigdb.sql:434
      - scripts/sql/profiles/mysql-default/apolloconfigdb.sql:441
      - scripts/sql/src/apolloconfigdb.sql:422
      - scripts/sql/src/apolloconfigdb.sql:429
    add:
      scripts/sql/src/delta/v300-v310/apolloconfigdb-v300-v310.sql: |
        ALTER TABLE `ServiceRegistry` CHANGE COLUMN `ServiceName` `RegisteredApp` VARCHAR(64) NOT NULL;
      scripts/sql/profiles/h2-default/delta/v300-v310/apolloconfigdb-v300-v310.sql: |
        ALTER TABLE `ServiceRegistry` CHANGE COLUMN `ServiceName` `RegisteredApp` VARCHAR(64) NOT NULL;
      scripts/sql/profiles/mysql-database-not-specified/delta/v300-v310/apolloconfigdb-v300-v310.sql: |
        ALTER TABLE `ServiceRegistry` CHANGE COLUMN `ServiceName` `RegisteredApp` VARCHAR(64) NOT NULL;
      scripts/sql/profiles/mysql-default/delta/v300-v310/apolloconfigdb-v300-v310.sql: |
        USE ApolloConfigDB;

        ALTER TABLE `ServiceRegistry` CHANGE COLUMN `ServiceName` `RegisteredApp` VARCHAR(64) NOT NULL;
    broken:
      - apollo-biz/src/main/java/com/ctrip/framework/apollo/biz/entity/ServiceRegistry.java:85
      - apollo-biz/src/main/java/com/ctrip/framework/apollo/biz/registry/DatabaseDiscoveryClientImpl.java:62
      - apollo-biz/src/main/java/com/ctrip/framework/apollo/biz/registry/DatabaseServiceRegistryImpl.java:32
      - apollo-biz/src/main/java/com/ctrip/framework/apollo/biz/repository/ServiceRegistryRepository.java:26
      - apollo-biz/src/main/java/com/ctrip/framework/apollo/biz/repository/ServiceRegistryRepository.java:29
      - apollo-biz/src/main/java/com/ctrip/framework/apollo/biz/repository/ServiceRegistryRepository.java:33
      - apollo-biz/src/main/java/com/ctrip/framework/apollo/biz/service/ServiceRegistryService.java:36
      - apollo-biz/src/main/java/com/ctrip/framework/apollo/biz/service/ServiceRegistryService.java:53
    unsure:
      - apollo-biz/src/main/java/com/ctrip/framework/apollo/biz/service/ServiceRegistryService.java:59
  - table: AccessKey
    column: Secret
    spellings:
      Secret: SigningToken
      secret: signingToken
      getSecret: getSigningToken
      setSecret: setSigningToken
    definition:
      - apollo-biz/src/main/java/com/ctrip/framework/apollo/biz/entity/AccessKey.java:37
      - apollo-biz/src/main/java/com/ctrip/framework/apollo/biz/entity/AccessKey.java:38
      - apollo-biz/src/main/java/com/ctrip/framework/apollo/biz/entity/AccessKey.java:54
      - apollo-biz/src/main/java/com/ctrip/framework/apollo/biz/entity/AccessKey.java:55
      - apollo-biz/src/main/java/com/ctrip/framework/apollo/biz/entity/AccessKey.java:58
      - apollo-biz/src/main/java/com/ctrip/framework/apollo/biz/entity/AccessKey.java:59
      - scripts/sql/profiles/h2-default/apolloconfigdb.sql:396
      - scripts/sql/profiles/h2-default/apolloconfigdb.sql:406
      - scripts/sql/profiles/mysql-database-not-specified/apolloconfigdb.sql:407
      - scripts/sql/profiles/mysql-database-not-specified/apolloconfigdb.sql:417
      - scripts/sql/profiles/mysql-default/apolloconfigdb.sql:412
      - scripts/sql/profiles/mysql-default/apolloconfigdb.sql:422
      - scripts/sql/src/apolloconfigdb.sql:400
      - scripts/sql/src/apolloconfigdb.sql:410
    add:
      scripts/sql/src/delta/v300-v310/apolloconfigdb-v300-v310.sql: |
        ALTER TABLE `AccessKey` CHANGE COLUMN `Secret` `SigningToken` varchar(128) NOT NULL DEFAULT '';
      scripts/sql/profiles/h2-default/delta/v300-v310/apolloconfigdb-v300-v310.sql: |
        ALTER TABLE `AccessKey` CHANGE COLUMN `Secret` `SigningToken` varchar(128) NOT NULL DEFAULT '';
      scripts/sql/profiles/mysql-database-not-specified/delta/v300-v310/apolloconfigdb-v300-v310.sql: |
        ALTER TABLE `AccessKey` CHANGE COLUMN `Secret` `SigningToken` varchar(128) NOT NULL DEFAULT '';
      scripts/sql/profiles/mysql-default/delta/v300-v310/apolloconfigdb-v300-v310.sql: |
        USE ApolloConfigDB;

        ALTER TABLE `AccessKey` CHANGE COLUMN `Secret` `SigningToken` varchar(128) NOT NULL DEFAULT '';
    broken:
      - apollo-adminservice/src/main/java/com/ctrip/framework/apollo/adminservice/controller/AppController.java:96
      - apollo-biz/src/main/java/com/ctrip/framework/apollo/biz/entity/AccessKey.java:80
      - apollo-configservice/src/main/java/com/ctrip/framework/apollo/configservice/service/AccessKeyServiceWithCache.java:104
    unsure:
      - apollo-common/src/main/java/com/ctrip/framework/apollo/common/dto/AccessKeyDTO.java:23
      - apollo-common/src/main/java/com/ctrip/framework/apollo/common/dto/AccessKeyDTO.java:39
      - apollo-common/src/main/java/com/ctrip/framework/apollo/common/dto/AccessKeyDTO.java:40
      - apollo-common/src/main/java/com/ctrip/framework/apollo/common/dto/AccessKeyDTO.java:43
      - apollo-common/src/main/java/com/ctrip/framework/apollo/common/dto/AccessKeyDTO.java:44
      - apollo-portal/src/main/java/com/ctrip/framework/apollo/openapi/server/service/ServerAccessKeyOpenApiService.java:53
      - apollo-portal/src/main/java/com/ctrip/framework/apollo/portal/controller/AccessKeyController.java:58
      - apollo-portal/src/main/resources/static/app/access_key.html:110
  - table: Audit
    column: EntityName
    spellings:
      EntityName: SubjectKind
      entityName: subjectKind
      getEntityName: getSubjectKind
      setEntityName: setSubjectKind
    definition:
      - apollo-biz/src/main/java/com/ctrip/framework/apollo/biz/entity/Audit.java:39
      - apollo-biz/src/main/java/com/ctrip/framework/apollo/biz/entity/Audit.java:40
      - apollo-biz/src/main/java/com/ctrip/framework/apollo/biz/entity/Audit.java:59
      - apollo-biz/src/main/java/com/ctrip/framework/apollo/biz/entity/Audit.java:60
      - apollo-biz/src/main/java/com/ctrip/framework/apollo/biz/entity/Audit.java:75
      - apollo-biz/src/main/java/com/ctrip/framework/apollo/biz/entity/Audit.java:76
      - scripts/sql/profiles/h2-default/apolloconfigdb.sql:97
      - scripts/sql/profiles/mysql-database-not-specified/apolloconfigdb.sql:95
      - scripts/sql/profiles/mysql-default/apolloconfigdb.sql:100
      - scripts/sql/src/apolloconfigdb.sql:88
    add:
      scripts/sql/src/delta/v300-v310/apolloconfigdb-v300-v310.sql: |
        ALTER TABLE `Audit` CHANGE COLUMN `EntityName` `SubjectKind` varchar(50) NOT NULL DEFAULT 'default';
      scripts/sql/profiles/h2-default/delta/v300-v310/apolloconfigdb-v300-v310.sql: |
        ALTER TABLE `Audit` CHANGE COLUMN `EntityName` `SubjectKind` varchar(50) NOT NULL DEFAULT 'default';
      scripts/sql/profiles/mysql-database-not-specified/delta/v300-v310/apolloconfigdb-v300-v310.sql: |
        ALTER TABLE `Audit` CHANGE COLUMN `EntityName` `SubjectKind` varchar(50) NOT NULL DEFAULT 'default';
      scripts/sql/profiles/mysql-default/delta/v300-v310/apolloconfigdb-v300-v310.sql: |
        USE ApolloConfigDB;

        ALTER TABLE `Audit` CHANGE COLUMN `EntityName` `SubjectKind` varchar(50) NOT NULL DEFAULT 'default';
    broken:
      - apollo-biz/src/main/java/com/ctrip/framework/apollo/biz/entity/Audit.java:85
      - apollo-biz/src/main/java/com/ctrip/framework/apollo/biz/repository/AuditRepository.java:32
      - apollo-biz/src/main/java/com/ctrip/framework/apollo/biz/service/AuditService.java:46
    unsure: []
