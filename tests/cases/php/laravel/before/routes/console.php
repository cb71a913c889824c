<?php

use Illuminate\Support\Facades\DB;

DB::table('refunds')->whereNull('note')->delete();
