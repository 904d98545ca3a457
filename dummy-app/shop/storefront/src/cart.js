import { findProduct } from './catalogue.js';

const MAX_QUANTITY = 99;

// A cart maps SKU to quantity. It lives in a cookie, so prices always come from the catalogue.
export function readCart(cookieHeader = '') {
  const saved = /(?:^|;\s*)cart=([^;]*)/.exec(cookieHeader)?.[1] ?? '';
  const entries = [...new URLSearchParams(saved)]
    .map(([sku, quantity]) => [sku, Math.min(Number.parseInt(quantity, 10), MAX_QUANTITY)])
    .filter(([sku, quantity]) => findProduct(sku) && quantity > 0);
  return Object.fromEntries(entries);
}

export function cartCookie(cart) {
  return `cart=${new URLSearchParams(cart)}; Path=/; HttpOnly; SameSite=Lax`;
}

export function addItem(cart, sku, quantity) {
  return { ...cart, [sku]: Math.min((cart[sku] ?? 0) + quantity, MAX_QUANTITY) };
}

export function removeItem(cart, sku) {
  return Object.fromEntries(Object.entries(cart).filter(([key]) => key !== sku));
}

export function cartLines(cart) {
  return Object.entries(cart).map(([sku, quantity]) => {
    const product = findProduct(sku);
    return { product, quantity, amount: product.price * quantity };
  });
}

export function cartTotal(cart) {
  return cartLines(cart).reduce((sum, line) => sum + line.amount, 0);
}

export function itemCount(cart) {
  return Object.values(cart).reduce((sum, quantity) => sum + quantity, 0);
}
