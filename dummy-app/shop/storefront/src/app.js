import { readFileSync } from 'node:fs';

import { addItem, cartCookie, cartLines, readCart, removeItem } from './cart.js';
import { findProduct, searchProducts } from './catalogue.js';
import { paginate } from './paging.js';
import { cartPage, cataloguePage, confirmationPage, messagePage } from './views.js';

const stylesheet = readFileSync(new URL('../public/style.css', import.meta.url), 'utf8');

function page(status, body, headers = {}) {
  return { status, body, headers: { 'content-type': 'text/html; charset=utf-8', ...headers } };
}

function redirectToCart(cart) {
  return page(303, '', { location: '/cart', 'set-cookie': cartCookie(cart) });
}

function showCatalogue({ cart, params }) {
  const query = params.get('q') ?? '';
  const results = paginate(searchProducts(query), params.get('page'));
  return page(200, cataloguePage(cart, results, query));
}

function addToCart({ cart, form }) {
  const product = findProduct(form.get('sku'));
  const quantity = form.get('quantity');
  if (!product || !/^[1-9]$/.test(quantity)) {
    return page(400, messagePage(cart, 'Not added', 'Choose a product, and a quantity from 1 to 9.'));
  }
  return redirectToCart(addItem(cart, product.sku, quantity));
}

async function checkout({ cart, form, orders }) {
  const lines = cartLines(cart);
  if (lines.length === 0) return redirectToCart(cart);
  const email = (form.get('email') ?? '').trim();
  if (!/^[^@\s]+@[^@\s]+$/.test(email)) return page(400, cartPage(cart, 'Please check your email address.'));

  try {
    const order = await orders.place(email, lines);
    return page(200, confirmationPage(order), { 'set-cookie': cartCookie({}) });
  } catch (error) {
    console.error(error);
    return page(502, cartPage(cart, 'We could not place your order. Please try again in a moment.'));
  }
}

const routes = {
  'GET /': showCatalogue,
  'GET /style.css': () => page(200, stylesheet, { 'content-type': 'text/css' }),
  'GET /cart': ({ cart }) => page(200, cartPage(cart)),
  'POST /cart/add': addToCart,
  'POST /cart/remove': ({ cart, form }) => redirectToCart(removeItem(cart, form.get('sku'))),
  'POST /checkout': checkout,
};

// Requests and responses are plain objects, so tests need no socket.
export function createApp(orders) {
  return async function handle({ method, url, cookie, body = '' }) {
    const { pathname, searchParams } = new URL(url, 'http://localhost');
    const cart = readCart(cookie);
    const route = routes[`${method} ${pathname}`];
    if (!route) return page(404, messagePage(cart, 'Not found', 'There is no such page.'));
    return route({ cart, orders, params: searchParams, form: new URLSearchParams(body) });
  };
}
