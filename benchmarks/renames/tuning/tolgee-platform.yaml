repo: tolgee/tolgee-platform
commit: dd7f5973a745c2002195ac3275155457cbc54850
labelled: by a language model, from reading
skipped:
  common: 4
  views: 1
renames:
  - table: tolgee_batch_job
    column: max_per_job_concurrency
    spellings:
      maxPerJobConcurrency: mostAtOnce
    definition:
      - backend/data/src/main/kotlin/io/tolgee/model/batch/BatchJob.kt:72
    broken:
      - backend/data/src/main/kotlin/io/tolgee/batch/BatchJobService.kt:105
      - backend/data/src/main/kotlin/io/tolgee/batch/data/BatchJobDto.kt:43
  - table: tolgee_batch_job_chunk_execution
    column: stack_trace
    spellings:
      stackTrace: failureTrace
    definition:
      - backend/data/src/main/kotlin/io/tolgee/model/batch/BatchJobChunkExecution.kt:43
    broken:
      - backend/data/src/main/kotlin/io/tolgee/batch/BatchJobActionService.kt:254
      - backend/data/src/main/kotlin/io/tolgee/batch/ChunkProcessingUtil.kt:90
      - backend/data/src/main/kotlin/io/tolgee/batch/ChunkProcessingUtil.kt:93
  - table: import_file
    column: detected_namespace
    spellings:
      detectedNamespace: foundNamespace
    definition:
      - backend/data/src/main/kotlin/io/tolgee/model/dataImport/ImportFile.kt:47
    broken:
      - backend/data/src/main/kotlin/io/tolgee/service/dataImport/CoreImportFilesProcessor.kt:122
      - backend/data/src/main/kotlin/io/tolgee/service/dataImport/CoreImportFilesProcessor.kt:183
