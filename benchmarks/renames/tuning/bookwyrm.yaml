repo: bookwyrm-social/bookwyrm
commit: db40a61c9eaa6872607ca499b91893914dc1c8cf
labelled: by a language model, from reading
skipped: {keys: 4, unread: 1, common: 2, inherited: 1}
renames:
  - table: bookwyrm_edition
    column: edition_rank
    spellings:
      edition_rank: edition_score
      editionRank: editionScore
    definition:
      - bookwyrm/models/book.py:666
      - bookwyrm/models/book.py:688
    add:
      bookwyrm/migrations/0244_rename_edition_rank_edition_edition_score.py: |
        from django.db import migrations


        class Migration(migrations.Migration):
            dependencies = [("bookwyrm", "0243_auto_20260730_0926")]

            operations = [
                migrations.RenameField(model_name="edition", old_name="edition_rank", new_name="edition_score"),
            ]
    broken:
      - bookwyrm/book_search.py:169
      - bookwyrm/models/book.py:503
      - bookwyrm/models/book.py:507
      - bookwyrm/models/book.py:512
      - bookwyrm/models/book.py:519
      - bookwyrm/models/book.py:822
      - bookwyrm/models/book.py:823
      - bookwyrm/models/book.py:824
      - bookwyrm/views/books/books.py:61
      - bookwyrm/views/books/editions.py:40
    unsure:
      - bookwyrm/activitypub/book.py:66
  - table: bookwyrm_user
    column: show_guided_tour
    spellings:
      show_guided_tour: offer_walkthrough
    definition:
      - bookwyrm/models/user.py:165
    add:
      bookwyrm/migrations/0244_rename_show_guided_tour_user_offer_walkthrough.py: |
        from django.db import migrations


        class Migration(migrations.Migration):
            dependencies = [("bookwyrm", "0243_auto_20260730_0926")]

            operations = [
                migrations.RenameField(model_name="user", old_name="show_guided_tour", new_name="offer_walkthrough"),
            ]
    broken:
      - bookwyrm/templates/book/book.html:122
      - bookwyrm/templates/feed/direct_messages.html:38
      - bookwyrm/templates/feed/feed.html:81
      - bookwyrm/templates/groups/group.html:85
      - bookwyrm/templates/lists/lists.html:57
      - bookwyrm/templates/search/layout.html:85
      - bookwyrm/templates/shelf/shelf.html:240
      - bookwyrm/templates/user/groups.html:47
      - bookwyrm/templates/user/user.html:160
      - bookwyrm/views/user.py:182
      - bookwyrm/views/user.py:183
    unsure: []
  - table: bookwyrm_sitesettings
    column: require_login_nearly_everywhere
    spellings:
      require_login_nearly_everywhere: members_only_browsing
    definition:
      - bookwyrm/models/site.py:62
    add:
      bookwyrm/migrations/0244_rename_require_login_nearly_everywhere_sitesettings_members_only_browsing.py: |
        from django.db import migrations


        class Migration(migrations.Migration):
            dependencies = [("bookwyrm", "0243_auto_20260730_0926")]

            operations = [
                migrations.RenameField(model_name="sitesettings", old_name="require_login_nearly_everywhere", new_name="members_only_browsing"),
            ]
    broken:
      - bookwyrm/forms/admin.py:186
      - bookwyrm/forms/admin.py:197
      - bookwyrm/middleware/require_login.py:45
      - bookwyrm/templates/settings/federation/settings.html:47
      - bookwyrm/views/landing/landing.py:36
    unsure: []
  - table: bookwyrm_user
    column: deactivation_reason
    spellings:
      deactivation_reason: inactive_cause
      get_deactivation_reason_display: get_inactive_cause_display
    definition:
      - bookwyrm/models/user.py:189
    add:
      bookwyrm/migrations/0244_rename_deactivation_reason_user_inactive_cause.py: |
        from django.db import migrations


        class Migration(migrations.Migration):
            dependencies = [("bookwyrm", "0243_auto_20260730_0926")]

            operations = [
                migrations.RenameField(model_name="user", old_name="deactivation_reason", new_name="inactive_cause"),
            ]
    broken:
      - bookwyrm/models/federated_server.py:36
      - bookwyrm/models/federated_server.py:51
      - bookwyrm/models/federated_server.py:52
      - bookwyrm/models/site.py:168
      - bookwyrm/models/site.py:169
      - bookwyrm/models/user.py:474
      - bookwyrm/models/user.py:483
      - bookwyrm/models/user.py:487
      - bookwyrm/templates/settings/users/user_info.html:88
      - bookwyrm/templates/settings/users/user_info.html:91
      - bookwyrm/templates/settings/users/user_moderation_actions.html:4
      - bookwyrm/templates/settings/users/user_moderation_actions.html:32
      - bookwyrm/templates/settings/users/user_moderation_actions.html:38
      - bookwyrm/templates/snippets/user_active_tag.html:13
      - bookwyrm/templates/snippets/user_active_tag.html:16
      - bookwyrm/views/admin/reports.py:101
      - bookwyrm/views/admin/reports.py:115
      - bookwyrm/views/admin/reports.py:133
      - bookwyrm/views/admin/user_admin.py:41
      - bookwyrm/views/admin/user_admin.py:43
      - bookwyrm/views/landing/login.py:94
      - bookwyrm/views/landing/register.py:80
      - bookwyrm/views/landing/register.py:112
      - bookwyrm/views/preferences/delete_user.py:29
      - bookwyrm/views/setup.py:89
    unsure: []
  - table: bookwyrm_sitesettings
    column: code_of_conduct
    spellings:
      code_of_conduct: community_rules
      id_code_of_conduct: id_community_rules
    definition:
      - bookwyrm/models/site.py:75
    add:
      bookwyrm/migrations/0244_rename_code_of_conduct_sitesettings_community_rules.py: |
        from django.db import migrations


        class Migration(migrations.Migration):
            dependencies = [("bookwyrm", "0243_auto_20260730_0926")]

            operations = [
                migrations.RenameField(model_name="sitesettings", old_name="code_of_conduct", new_name="community_rules"),
            ]
    broken:
      - bookwyrm/forms/admin.py:64
      - bookwyrm/templates/about/conduct.html:11
      - bookwyrm/templates/settings/site.html:64
      - bookwyrm/views/admin/dashboard.py:54
      - bookwyrm/views/admin/dashboard.py:55
      - bookwyrm/views/admin/dashboard.py:56
    unsure:
      - bookwyrm/templates/settings/site.html:63
