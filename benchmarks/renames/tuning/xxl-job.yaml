repo: xuxueli/xxl-job
commit: 128dd678962b8918b9abf2e82928818b0072ac50
labelled: by a language model, from reading
skipped: {keys: 0, unread: 0, common: 0}
renames:
  - table: xxl_job_log
    column: executor_fail_retry_count
    spellings:
      executor_fail_retry_count: retries_left
      executorFailRetryCount: retriesLeft
      getExecutorFailRetryCount: getRetriesLeft
      setExecutorFailRetryCount: setRetriesLeft
    definition:
      - doc/db/tables_xxl_job.sql:92
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/model/XxlJobLog.java:22
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/model/XxlJobLog.java:93
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/model/XxlJobLog.java:94
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/model/XxlJobLog.java:97
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/model/XxlJobLog.java:98
    broken:
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/model/dto/XxlJobLogDTO.java:42
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/scheduler/thread/JobFailAlarmMonitorHelper.java:51
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/scheduler/thread/JobFailAlarmMonitorHelper.java:52
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/scheduler/trigger/JobTrigger.java:242
      - xxl-job-admin/src/main/resources/mapper/business/XxlJobLogMapper.xml:16
      - xxl-job-admin/src/main/resources/mapper/business/XxlJobLogMapper.xml:37
      - xxl-job-admin/src/main/resources/mapper/business/XxlJobLogMapper.xml:149
    unsure: []
  - table: xxl_job_info
    column: trigger_last_time
    spellings:
      trigger_last_time: last_fired_time
      triggerLastTime: lastFiredTime
      getTriggerLastTime: getLastFiredTime
      setTriggerLastTime: setLastFiredTime
    definition:
      - doc/db/tables_xxl_job.sql:60
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/model/XxlJobInfo.java:39
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/model/XxlJobInfo.java:206
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/model/XxlJobInfo.java:207
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/model/XxlJobInfo.java:210
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/model/XxlJobInfo.java:211
    broken:
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/scheduler/thread/JobScheduleHelper.java:275
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/scheduler/thread/JobScheduleHelper.java:280
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/scheduler/thread/JobScheduleHelper.java:288
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/service/impl/XxlJobServiceImpl.java:383
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/service/impl/XxlJobServiceImpl.java:411
      - xxl-job-admin/src/main/resources/mapper/business/XxlJobInfoMapper.xml:37
      - xxl-job-admin/src/main/resources/mapper/business/XxlJobInfoMapper.xml:64
      - xxl-job-admin/src/main/resources/mapper/business/XxlJobInfoMapper.xml:137
      - xxl-job-admin/src/main/resources/mapper/business/XxlJobInfoMapper.xml:161
      - xxl-job-admin/src/main/resources/mapper/business/XxlJobInfoMapper.xml:199
      - xxl-job-admin/src/main/resources/mapper/business/XxlJobInfoMapper.xml:234
      - xxl-job-admin/src/main/resources/mapper/business/XxlJobInfoMapper.xml:246
      - xxl-job-admin/src/main/resources/mapper/business/XxlJobInfoMapper.xml:248
      - xxl-job-admin/src/main/resources/mapper/business/XxlJobInfoMapper.xml:250
    unsure: []
  - table: xxl_job_info
    column: child_jobid
    spellings:
      child_jobid: follow_up_jobs
      childJobId: followUpJobs
      getChildJobId: getFollowUpJobs
      setChildJobId: setFollowUpJobs
    definition:
      - doc/db/tables_xxl_job.sql:58
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/model/XxlJobInfo.java:36
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/model/XxlJobInfo.java:190
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/model/XxlJobInfo.java:191
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/model/XxlJobInfo.java:194
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/model/XxlJobInfo.java:195
    broken:
      - doc/db/tables_xxl_job.sql:158
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/scheduler/complete/JobCompleter.java:68
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/scheduler/complete/JobCompleter.java:70
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/scheduler/openapi/impl/AdminJobBizImpl.java:74
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/scheduler/openapi/impl/AdminJobBizImpl.java:107
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/service/impl/XxlJobServiceImpl.java:132
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/service/impl/XxlJobServiceImpl.java:133
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/service/impl/XxlJobServiceImpl.java:159
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/service/impl/XxlJobServiceImpl.java:235
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/service/impl/XxlJobServiceImpl.java:236
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/service/impl/XxlJobServiceImpl.java:269
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/service/impl/XxlJobServiceImpl.java:311
      - xxl-job-admin/src/main/resources/mapper/business/XxlJobInfoMapper.xml:34
      - xxl-job-admin/src/main/resources/mapper/business/XxlJobInfoMapper.xml:62
      - xxl-job-admin/src/main/resources/mapper/business/XxlJobInfoMapper.xml:135
      - xxl-job-admin/src/main/resources/mapper/business/XxlJobInfoMapper.xml:159
      - xxl-job-admin/src/main/resources/mapper/business/XxlJobInfoMapper.xml:197
    unsure:
      - xxl-job-admin/src/main/resources/templates/business/job.list.ftl:198
      - xxl-job-admin/src/main/resources/templates/business/job.list.ftl:458
      - xxl-job-admin/src/main/resources/templates/business/job.list.ftl:1219
      - xxl-job-admin/src/main/resources/templates/business/job.list.ftl:1310
  - table: xxl_job_log
    column: executor_address
    spellings:
      executor_address: worker_endpoint
      executorAddress: workerEndpoint
      getExecutorAddress: getWorkerEndpoint
      setExecutorAddress: setWorkerEndpoint
    definition:
      - doc/db/tables_xxl_job.sql:88
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/model/XxlJobLog.java:18
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/model/XxlJobLog.java:61
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/model/XxlJobLog.java:62
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/model/XxlJobLog.java:65
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/model/XxlJobLog.java:66
    broken:
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/controller/JobLogController.java:202
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/controller/JobLogController.java:307
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/model/dto/XxlJobLogDTO.java:38
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/scheduler/trigger/JobTrigger.java:238
      - xxl-job-admin/src/main/resources/mapper/business/XxlJobLogMapper.xml:12
      - xxl-job-admin/src/main/resources/mapper/business/XxlJobLogMapper.xml:33
      - xxl-job-admin/src/main/resources/mapper/business/XxlJobLogMapper.xml:145
      - xxl-job-admin/src/main/resources/mapper/business/XxlJobLogMapper.xml:254
    unsure: []
  - table: xxl_job_registry
    column: registry_key
    spellings:
      registry_key: registrant_name
      registryKey: registrantName
      getRegistryKey: getRegistrantName
      setRegistryKey: setRegistrantName
    definition:
      - doc/db/tables_xxl_job.sql:28
      - doc/db/tables_xxl_job.sql:32
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/model/XxlJobRegistry.java:13
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/model/XxlJobRegistry.java:34
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/model/XxlJobRegistry.java:35
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/model/XxlJobRegistry.java:38
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/model/XxlJobRegistry.java:39
    broken:
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/controller/JobGroupController.java:192
      - xxl-job-admin/src/main/java/com/xxl/job/admin/business/scheduler/thread/JobRegistryHelper.java:91
      - xxl-job-admin/src/main/resources/mapper/business/XxlJobRegistryMapper.xml:9
      - xxl-job-admin/src/main/resources/mapper/business/XxlJobRegistryMapper.xml:17
      - xxl-job-admin/src/main/resources/mapper/business/XxlJobRegistryMapper.xml:43
      - xxl-job-admin/src/main/resources/mapper/business/XxlJobRegistryMapper.xml:67
      - xxl-job-admin/src/main/resources/mapper/business/XxlJobRegistryMapper.xml:74
    unsure: []
