<?php

declare(strict_types=1);

spl_autoload_register(static function (string $class): void {
    $prefix = 'Ledger\\';
    if (str_starts_with($class, $prefix)) {
        require __DIR__ . '/src/' . strtr(substr($class, strlen($prefix)), '\\', '/') . '.php';
    }
});

// In accounts, stopping is better than carrying on after a warning.
set_error_handler(static function (int $severity, string $message, string $file, int $line): never {
    throw new ErrorException($message, 0, $severity, $file, $line);
}, E_WARNING | E_NOTICE);
