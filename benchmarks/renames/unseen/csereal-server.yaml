repo: wafflestudio/csereal-server
commit: 80b05a95492d9e41e43906afa12497a9cb9eb478
labelled: by a language model, from reading
skipped:
  common: 6
renames:
  - table: seminar
    column: additional_note
    spellings:
      additionalNote: extraNote
      additional_note: extra_note
    definition:
      - src/main/kotlin/com/wafflestudio/csereal/core/seminar/database/SeminarEntity.kt:55
    add:
      src/main/resources/db/migration/V99__rename.sql: |
        alter table seminar rename column additional_note to extra_note;
    broken:
      - src/main/kotlin/com/wafflestudio/csereal/core/seminar/database/SeminarEntity.kt:93
      - src/main/kotlin/com/wafflestudio/csereal/core/seminar/database/SeminarEntity.kt:110
      - src/main/kotlin/com/wafflestudio/csereal/core/seminar/database/SeminarEntity.kt:111
      - src/main/kotlin/com/wafflestudio/csereal/core/seminar/dto/SeminarDto.kt:61
  - table: notice
    column: title_for_main
    spellings:
      titleForMain: homeTitle
      title_for_main: home_title
    definition:
      - src/main/kotlin/com/wafflestudio/csereal/core/notice/database/NoticeEntity.kt:17
    add:
      src/main/resources/db/migration/V99__rename.sql: |
        alter table notice rename column title_for_main to home_title;
    broken:
      - src/main/kotlin/com/wafflestudio/csereal/core/notice/database/NoticeEntity.kt:52
      - src/main/kotlin/com/wafflestudio/csereal/core/notice/database/NoticeRepository.kt:218
      - src/main/kotlin/com/wafflestudio/csereal/core/notice/dto/NoticeDto.kt:41
      - src/main/kotlin/com/wafflestudio/csereal/core/notice/service/NoticeService.kt:97
  - table: reservation
    column: contact_email
    spellings:
      contactEmail: bookerEmail
      contact_email: booker_email
    definition:
      - src/main/kotlin/com/wafflestudio/csereal/core/reservation/database/ReservationEntity.kt:31
    add:
      src/main/resources/db/migration/V99__rename.sql: |
        alter table reservation rename column contact_email to booker_email;
    broken:
      - src/main/kotlin/com/wafflestudio/csereal/core/reservation/database/ReservationEntity.kt:66
      - src/main/kotlin/com/wafflestudio/csereal/core/reservation/dto/ReservationDto.kt:35
  - table: about
    column: search_content
    spellings:
      searchContent: indexedText
      search_content: indexed_text
    definition:
      - src/main/kotlin/com/wafflestudio/csereal/core/about/database/AboutEntity.kt:36
    add:
      src/main/resources/db/migration/V99__rename.sql: |
        alter table about rename column search_content to indexed_text;
    broken:
      - src/main/kotlin/com/wafflestudio/csereal/core/about/database/AboutEntity.kt:52
      - src/main/kotlin/com/wafflestudio/csereal/core/about/database/AboutEntity.kt:85
      - src/main/kotlin/com/wafflestudio/csereal/core/about/database/AboutEntity.kt:90
      - src/main/kotlin/com/wafflestudio/csereal/core/about/database/AboutRepository.kt:65
      - src/main/kotlin/com/wafflestudio/csereal/core/about/service/AboutService.kt:137
      - src/main/kotlin/com/wafflestudio/csereal/core/about/service/AboutService.kt:242
  - table: seminar
    column: host
    spellings:
      host: organizer
    definition:
      - src/main/kotlin/com/wafflestudio/csereal/core/seminar/database/SeminarEntity.kt:48
    add:
      src/main/resources/db/migration/V99__rename.sql: |
        alter table seminar rename column host to organizer;
    broken:
      - src/main/kotlin/com/wafflestudio/csereal/core/seminar/database/SeminarEntity.kt:89
      - src/main/kotlin/com/wafflestudio/csereal/core/seminar/database/SeminarEntity.kt:126
      - src/main/kotlin/com/wafflestudio/csereal/core/seminar/dto/SeminarDto.kt:60
  - table: professor
    column: office
    spellings:
      office: officeRoom
    definition:
      - src/main/kotlin/com/wafflestudio/csereal/core/member/database/ProfessorEntity.kt:33
    add:
      src/main/resources/db/migration/V99__rename.sql: |
        alter table professor rename column office to office_room;
    broken:
      - src/main/kotlin/com/wafflestudio/csereal/core/member/database/MemberSearchEntity.kt:49
      - src/main/kotlin/com/wafflestudio/csereal/core/member/database/ProfessorEntity.kt:68
      - src/main/kotlin/com/wafflestudio/csereal/core/member/dto/ProfessorDto.kt:42
      - src/main/kotlin/com/wafflestudio/csereal/core/member/service/ProfessorService.kt:186
      - src/main/kotlin/com/wafflestudio/csereal/core/member/service/ProfessorService.kt:265
  - table: reservation
    column: end_time
    spellings:
      endTime: finishTime
      end_time: finish_time
    definition:
      - src/main/kotlin/com/wafflestudio/csereal/core/reservation/database/ReservationEntity.kt:35
    add:
      src/main/resources/db/migration/V99__rename.sql: |
        alter table reservation rename column end_time to finish_time;
    broken:
      - src/main/kotlin/com/wafflestudio/csereal/core/reservation/database/ReservationEntity.kt:19
      - src/main/kotlin/com/wafflestudio/csereal/core/reservation/database/ReservationEntity.kt:48
      - src/main/kotlin/com/wafflestudio/csereal/core/reservation/database/ReservationEntity.kt:70
      - src/main/kotlin/com/wafflestudio/csereal/core/reservation/database/ReservationRepository.kt:14
      - src/main/kotlin/com/wafflestudio/csereal/core/reservation/dto/ReservationDto.kt:30
      - src/main/kotlin/com/wafflestudio/csereal/core/reservation/dto/ReservationDto.kt:48
      - src/main/kotlin/com/wafflestudio/csereal/core/reservation/dto/SimpleReservationDto.kt:18
  - table: seminar
    column: end_date
    spellings:
      endDate: closingDate
      end_date: closing_date
    definition:
      - src/main/kotlin/com/wafflestudio/csereal/core/seminar/database/SeminarEntity.kt:44
    add:
      src/main/resources/db/migration/V99__rename.sql: |
        alter table seminar rename column end_date to closing_date;
    broken:
      - src/main/kotlin/com/wafflestudio/csereal/core/seminar/database/SeminarEntity.kt:87
      - src/main/kotlin/com/wafflestudio/csereal/core/seminar/database/SeminarEntity.kt:124
      - src/main/kotlin/com/wafflestudio/csereal/core/seminar/dto/SeminarDto.kt:58
