import { products } from './products.js';

export function findProduct(sku) {
  return products.find((product) => product.sku === sku);
}

// Matches the name or the blurb, in any letter case.
export function searchProducts(query) {
  const pattern = new RegExp(query.trim(), 'i');
  return products.filter((product) => pattern.test(`${product.name} ${product.blurb}`));
}
