<?php

declare(strict_types=1);

use Ledger\Controllers\EntryController;
use Ledger\Controllers\ReportController;

return [
    ['GET', '/entries', [EntryController::class, 'index']],
    ['POST', '/entries', [EntryController::class, 'store']],
    ['GET', '/reports/monthly', [ReportController::class, 'monthly']],
    ['GET', '/reports/vat', [ReportController::class, 'vat']],
];
