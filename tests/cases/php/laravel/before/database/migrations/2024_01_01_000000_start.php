<?php

use Illuminate\Database\Migrations\Migration;
use Illuminate\Support\Facades\Schema;

return new class extends Migration {
    public function up(): void
    {
        Schema::create('orders', function ($table) {
            $table->id();
            $table->text('note')->nullable();
            $table->timestamps();
        });
        Schema::create('refunds', fn ($table) => $table->text('note'));
    }
};
