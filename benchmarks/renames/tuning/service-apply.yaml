repo: woowacourse/service-apply
commit: 2886d2d5df87dc98d6de6ab34f6895b5851b57ca
labelled: by a language model, from reading
skipped:
  common: 10
  computed: 3
renames:
  - table: judgment_record
    column: commit_hash
    spellings:
      hash: digest
      commit_hash: commit_digest
    definition:
      - src/main/kotlin/apply/domain/judgment/Commit.kt:9
      - src/main/kotlin/apply/domain/judgment/Commit.kt:8
    add:
      src/main/resources/db/migration/V4__Rename.sql: |
        alter table judgment_record rename column commit_hash to commit_digest;
    broken:
      - src/main/kotlin/apply/application/JudgmentDtos.kt:24
      - src/main/kotlin/apply/application/JudgmentDtos.kt:77
      - src/main/kotlin/apply/infra/judgment/SqsRequest.kt:19
      - src/main/kotlin/apply/domain/judgment/JudgmentRecord.kt:13
  - table: evaluation_item
    column: position
    spellings:
      position: ordinalNumber
      findByEvaluationIdOrderByPosition: findByEvaluationIdOrderByOrdinalNumber
    definition:
      - src/main/kotlin/apply/domain/evaluationitem/EvaluationItem.kt:19
    add:
      src/main/resources/db/migration/V4__Rename.sql: |
        alter table evaluation_item rename column position to ordinal_number;
    broken:
      - src/main/kotlin/apply/application/EvaluationDtos.kt:99
      - src/main/kotlin/apply/application/EvaluationDtos.kt:147
      - src/main/kotlin/apply/config/DatabaseInitializer.kt:200
      - src/main/kotlin/apply/config/DatabaseInitializer.kt:208
      - src/main/kotlin/apply/config/DatabaseInitializer.kt:216
      - src/main/kotlin/apply/config/DatabaseInitializer.kt:224
      - src/main/kotlin/apply/config/DatabaseInitializer.kt:232
      - src/main/kotlin/apply/domain/evaluationitem/EvaluationItemRepository.kt:6
    unsure:
      - src/main/kotlin/apply/application/EvaluationService.kt:42
      - src/main/kotlin/apply/application/EvaluationService.kt:78
      - src/main/kotlin/apply/application/EvaluationTargetCsvService.kt:30
      - src/main/kotlin/apply/application/EvaluationTargetCsvService.kt:92
      - src/main/kotlin/apply/application/EvaluationTargetService.kt:129
      - src/main/kotlin/apply/application/ExcelService.kt:50
      - src/main/kotlin/apply/application/MissionService.kt:113
  - table: mail_history
    column: sender
    spellings:
      sender: sentBy
    definition:
      - src/main/kotlin/apply/domain/mail/MailHistory.kt:21
    add:
      src/main/resources/db/migration/V4__Rename.sql: |
        alter table mail_history rename column sender to sent_by;
    broken:
      - src/main/kotlin/apply/application/mail/MailData.kt:36
      - src/main/kotlin/apply/config/DatabaseInitializer.kt:436
  - table: user
    column: phone_number
    spellings:
      phoneNumber: mobileNumber
    definition:
      - src/main/kotlin/apply/domain/user/UserInformation.kt:18
    add:
      src/main/resources/db/migration/V4__Rename.sql: |
        alter table user rename column phone_number to mobile_number;
    broken:
      - src/main/kotlin/apply/domain/user/User.kt:27
      - src/main/kotlin/apply/domain/user/User.kt:63
  - table: recruitment_item
    column: maximum_length
    spellings:
      maximumLength: longestAnswer
    definition:
      - src/main/kotlin/apply/domain/recruitmentitem/RecruitmentItem.kt:20
    add:
      src/main/resources/db/migration/V4__Rename.sql: |
        alter table recruitment_item rename column maximum_length to longest_answer;
    broken:
      - src/main/kotlin/apply/application/ApplicationFormService.kt:81
      - src/main/kotlin/apply/application/RecruitmentDtos.kt:74
      - src/main/kotlin/apply/config/DatabaseInitializer.kt:153
      - src/main/kotlin/apply/config/DatabaseInitializer.kt:160
  - table: application_form
    column: modified_date_time
    spellings:
      modifiedDateTime: changedAt
    definition:
      - src/main/kotlin/apply/domain/applicationform/ApplicationForm.kt:50
      - src/main/kotlin/apply/domain/applicationform/ApplicationForm.kt:31
    add:
      src/main/resources/db/migration/V4__Rename.sql: |
        alter table application_form rename column modified_date_time to changed_at;
    broken:
      - src/main/kotlin/apply/application/ApplicationFormDtos.kt:43
      - src/main/kotlin/apply/config/DatabaseInitializer.kt:282
      - src/main/kotlin/apply/config/DatabaseInitializer.kt:297
      - src/main/kotlin/apply/config/DatabaseInitializer.kt:312
      - src/main/kotlin/apply/config/DatabaseInitializer.kt:327
      - src/main/kotlin/apply/domain/applicationform/ApplicationForm.kt:73
  - table: application_form_answers
    column: contents
    spellings:
      contents: answerText
    definition:
      - src/main/kotlin/apply/domain/applicationform/ApplicationFormAnswer.kt:10
    add:
      src/main/resources/db/migration/V4__Rename.sql: |
        alter table application_form_answers rename column contents to answer_text;
    broken:
      - src/main/kotlin/apply/application/ApplicationFormDtos.kt:53
      - src/main/kotlin/apply/ui/admin/selections/SelectionView.kt:270
      - src/main/kotlin/apply/application/ExcelService.kt:42
  - table: judgment_record
    column: total_count
    spellings:
      totalCount: testCount
    definition:
      - src/main/kotlin/apply/domain/judgment/JudgmentResult.kt:14
    add:
      src/main/resources/db/migration/V4__Rename.sql: |
        alter table judgment_record rename column total_count to test_count;
    broken:
      - src/main/kotlin/apply/application/JudgmentDtos.kt:27
      - src/main/kotlin/apply/application/JudgmentDtos.kt:80
      - src/main/kotlin/apply/domain/judgment/Judgment.kt:47
      - src/main/kotlin/apply/domain/judgment/JudgmentResult.kt:24
  - table: mail_history
    column: sent_time
    spellings:
      sentTime: mailedAt
    definition:
      - src/main/kotlin/apply/domain/mail/MailHistory.kt:29
    add:
      src/main/resources/db/migration/V4__Rename.sql: |
        alter table mail_history rename column sent_time to mailed_at;
    broken:
      - src/main/kotlin/apply/application/mail/MailData.kt:38
      - src/main/kotlin/apply/config/DatabaseInitializer.kt:438
