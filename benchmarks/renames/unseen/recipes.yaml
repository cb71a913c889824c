repo: TandoorRecipes/recipes
commit: d206eddbd32bd3c40feff70ad780b0f91f325eaa
labelled: by a language model, from reading
skipped: {keys: 3, unread: 0, common: 1}
renames:
  - table: cookbook_recipeimport
    column: file_uid
    spellings:
      file_uid: remote_handle
    definition:
      - cookbook/models.py:1175
    add:
      cookbook/migrations/0243_rename_file_uid_recipeimport_remote_handle.py: |
        from django.db import migrations


        class Migration(migrations.Migration):
            dependencies = [("cookbook", "0242_space_household_setup_completed")]

            operations = [
                migrations.RenameField(model_name="recipeimport", old_name="file_uid", new_name="remote_handle"),
            ]
    broken:
      - cookbook/models.py:1190
      - cookbook/provider/dropbox.py:44
      - cookbook/serializer.py:673
    unsure: []
  - table: cookbook_automation
    column: param_3
    spellings:
      param_3: third_argument
      param3: thirdArgument
    definition:
      - cookbook/models.py:1701
    add:
      cookbook/migrations/0243_rename_param_3_automation_third_argument.py: |
        from django.db import migrations


        class Migration(migrations.Migration):
            dependencies = [("cookbook", "0242_space_household_setup_completed")]

            operations = [
                migrations.RenameField(model_name="automation", old_name="param_3", new_name="third_argument"),
            ]
    broken:
      - cookbook/helper/automation_helper.py:212
      - cookbook/helper/automation_helper.py:213
      - cookbook/helper/automation_helper.py:225
      - cookbook/helper/automation_helper.py:227
      - cookbook/serializer.py:1719
    unsure:
      - vue3/src/components/model_editors/AutomationEditor.vue:20
  - table: cookbook_propertytype
    column: fdc_id
    spellings:
      fdc_id: nutrient_code
      fdcId: nutrientCode
    definition:
      - cookbook/models.py:1012
    add:
      cookbook/migrations/0243_rename_fdc_id_propertytype_nutrient_code.py: |
        from django.db import migrations


        class Migration(migrations.Migration):
            dependencies = [("cookbook", "0242_space_household_setup_completed")]

            operations = [
                migrations.RenameField(model_name="propertytype", old_name="fdc_id", new_name="nutrient_code"),
            ]
    broken:
      - cookbook/admin.py:419
      - cookbook/helper/open_data_importer.py:210
      - cookbook/helper/open_data_importer.py:225
      - cookbook/integration/mealie1.py:242
      - cookbook/integration/mealie1.py:243
      - cookbook/integration/mealie1.py:244
      - cookbook/integration/mealie1.py:245
      - cookbook/integration/mealie1.py:246
      - cookbook/integration/mealie1.py:247
      - cookbook/integration/mealie1.py:248
      - cookbook/integration/mealie1.py:249
      - cookbook/integration/mealie1.py:250
      - cookbook/integration/mealie1.py:251
      - cookbook/serializer.py:821
      - cookbook/views/api.py:1179
      - cookbook/views/api.py:1182
      - cookbook/views/api.py:1183
      - cookbook/views/api.py:1186
      - cookbook/views/api.py:1244
      - cookbook/views/api.py:2055
    unsure:
      - vue3/src/components/model_editors/PropertyTypeEditor.vue:19
      - vue3/src/pages/PropertyEditorPage.vue:33
      - vue3/src/pages/PropertyEditorPage.vue:34
  - table: cookbook_space
    column: created_at
    spellings:
      created_at: founded_at
    definition:
      - cookbook/models.py:310
    add:
      cookbook/migrations/0243_rename_created_at_space_founded_at.py: |
        from django.db import migrations


        class Migration(migrations.Migration):
            dependencies = [("cookbook", "0242_space_household_setup_completed")]

            operations = [
                migrations.RenameField(model_name="space", old_name="created_at", new_name="founded_at"),
            ]
    broken:
      - cookbook/admin.py:51
      - cookbook/serializer.py:476
      - cookbook/serializer.py:482
    unsure: []
  - table: cookbook_sync
    column: last_checked
    spellings:
      last_checked: last_polled
      lastChecked: lastPolled
    definition:
      - cookbook/models.py:628
    add:
      cookbook/migrations/0243_rename_last_checked_sync_last_polled.py: |
        from django.db import migrations


        class Migration(migrations.Migration):
            dependencies = [("cookbook", "0242_space_household_setup_completed")]

            operations = [
                migrations.RenameField(model_name="sync", old_name="last_checked", new_name="last_polled"),
            ]
    broken:
      - cookbook/admin.py:135
      - cookbook/provider/dropbox.py:57
      - cookbook/provider/local.py:43
      - cookbook/provider/nextcloud.py:64
      - cookbook/serializer.py:682
    unsure:
      - vue3/src/types/Models.ts:912
